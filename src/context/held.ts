// Which objects a text shows, by the marks that code puts before them. A forged mark only makes a model recall something.

import type { Entry } from "../core/agents.ts";
import { OUTSIDERS_TEXT } from "./window/threads.ts";

const MARK = /^(?:\[new |> \[|### |Your task, )([a-z]{3}_[a-z0-9]{10,12})\b/gm;

/** Also a search's hit, which shows a part. */
const SAID = /^(?:\[new |> \[|### |- )((?:evt|fil)_[a-z0-9]{10})\b.*/gm;

/** The messages and files whose words it holds. The stub of an outsider's holds none. */
export function shownIn(text: string): string[] {
  return [...text.matchAll(SAID)].flatMap(([line, id]) => (id && !line.endsWith(`${OUTSIDERS_TEXT}]`) ? id : []));
}

export function heldIn(text: string): string[] {
  return [...text.matchAll(MARK)].flatMap(([, id]) => id ?? []);
}

/** A thread grows, so only its messages are ever held. */
export function heldBy(window: Entry[]): Set<string> {
  const ids = window.flatMap((entry) => (entry.kind === "answer" ? [] : heldIn(entry.text)));
  return new Set(ids.filter((id) => !id.startsWith("thr_")));
}
