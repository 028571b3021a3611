// A gate looks at each checked commit. It may refuse the commit, or ask for an approval of its own in place of the go.

import type { Revision } from "../core/changes.ts";
import { slot } from "../core/slots.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";

export interface Gate<Details = unknown> {
  name: string;
  /** `files` are those that the Worker itself has changed. `isFinal` says that it has reported `done`. */
  inspect(
    tx: Tx,
    work: Work,
    files: string[],
    isFinal: boolean,
  ): Promise<{ refusal: string } | { details: Details } | undefined>;
  /** The work now waits for the approval. */
  ask(tx: Tx, work: Work, revision: Revision, details: Details): Promise<void>;
}

export const gates = slot<Gate>();

export async function passGates(
  tx: Tx,
  work: Work,
  files: string[],
  isFinal: boolean,
): Promise<{ refusal: string } | Pick<Revision, "gate">> {
  for (const gate of gates.in(tx)) {
    const verdict = await gate.inspect(tx, work, files, isFinal);
    if (verdict) return "refusal" in verdict ? verdict : { gate: { name: gate.name, details: verdict.details } };
  }
  return { gate: null };
}

export async function askAtGate(tx: Tx, work: Work, revision: Revision): Promise<void> {
  const gate = gates.in(tx).find(({ name }) => name === revision.gate?.name);
  await gate?.ask(tx, work, revision, revision.gate?.details);
}
