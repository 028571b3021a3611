import type { AttachmentView } from "../../api.ts";
import { useStored } from "../../use-stored.ts";

interface Draft {
  text: string;
  attachments: AttachmentView[];
  /** A message whose sending failed may have arrived all the same, so it keeps its key until it is changed. */
  key: string;
}

type Edit = (change: (draft: Draft) => Partial<Draft>) => void;

/** A person's unsent message, which outlasts a visit to another page and a reload. */
export function useDraft(person: string): [Draft, Edit] {
  const [draft, edit] = useStored(`drover.draft.${person}`, emptyDraft);
  return [draft, (change) => edit((now) => ({ ...now, ...change(now), key: newKey() }))];
}

function emptyDraft(): Draft {
  return { text: "", attachments: [], key: newKey() };
}

/** `randomUUID` exists only on secure pages, which one on a plain address in the local network is not. */
function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
