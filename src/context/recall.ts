import type { Audience } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { lines } from "../core/text.ts";
import type { Tx } from "../store/store.ts";
import { findObject } from "./objects.ts";

const PAGE_CHARACTERS = 12_000;
const LINKS_SHOWN = 40;

export interface Reader {
  audience: Audience;
  tainted: boolean;
}

/** A page of an object for a model: its text, the way to continue, and the next hops. */
export async function recall(tx: Tx, reader: Reader, id: string, offset: number): Promise<string> {
  const { kind, text, links, tainted } = await findObject(tx, id, reader.audience);
  if (tainted && !reader.tainted)
    throw new Refusal("forbidden", `${id} holds an outsider's text, so it is not shown here.`);
  const end = offset + PAGE_CHARACTERS;
  return lines(
    `${id} (${kind})`,
    text.slice(offset, end),
    end < text.length && `[It goes on, to ${text.length} characters: recall ${id} with offset ${end}]`,
    links.length > 0 && `Links: ${links.slice(-LINKS_SHOWN).join(" ")}`,
  );
}
