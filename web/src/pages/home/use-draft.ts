import { useRef, useState } from "react";
import type { AttachmentView } from "../../api.ts";

interface Draft {
  text: string;
  attachments: AttachmentView[];
  /** A message whose sending failed may have arrived all the same, so it keeps its key until it is changed. */
  key: string;
}

type Edit = (change: (draft: Draft) => Partial<Draft>) => void;

/** A person's unsent message, which outlasts a visit to another page and a reload. */
export function useDraft(person: string): [Draft, Edit] {
  const name = `drover.draft.${person}`;
  const [draft, setDraft] = useState<Draft>(
    () => JSON.parse(sessionStorage.getItem(name) ?? "null") ?? { text: "", attachments: [], key: newKey() },
  );
  // An upload may finish after its page has been left, when state is no longer kept.
  const latest = useRef(draft);
  const edit: Edit = (change) => {
    latest.current = { ...latest.current, ...change(latest.current), key: newKey() };
    setDraft(latest.current);
    sessionStorage.setItem(name, JSON.stringify(latest.current));
  };
  return [draft, edit];
}

/** `randomUUID` exists only on secure pages, which one on a plain address in the local network is not. */
function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
