// Faults of a repository's setup, checks and hooks, which only a person can mend. Each is told once, not with every task.

import { OWNER } from "../core/authority.ts";
import { CHECK_OWNERS } from "../core/change-wording.ts";
import type { CheckOutcome } from "../core/checks.ts";
import { DAY_MS } from "../core/durations.ts";
import { asCode, clip, clipMiddle, fenced, oneLine } from "../core/text.ts";
import { labelOf, recipientOf, type Work } from "../core/work.ts";
import { postNotice, wasToldLately } from "../notices/notices.ts";
import { findPerson } from "../notices/whereabouts.ts";
import type { Tx } from "../store/store.ts";
import { mayAskPerson } from "../work/kinds.ts";

const QUIET_MS = { setup: DAY_MS, program: 365 * DAY_MS };
const COMMAND_CHARACTERS = 200;
const OUTPUT_CHARACTERS = 500;

export async function tellOfFailedSetup(tx: Tx, work: Work, command: string, output: string): Promise<void> {
  const { repo, tainted } = work;
  // Tainted work reaches no registry, so its setup is bound to fail. A plan's tasks do reach them.
  if (!repo || !mayAskPerson(tx, work) || work.isPublic || (tainted && !work.plan)) return;
  const topic = `setup ${repo.path} ${command} ${work.origin.person.id}`;
  if (await wasToldLately(tx, topic, QUIET_MS.setup)) return;
  await postNotice(tx, {
    kind: "blocked",
    to: recipientOf(work),
    topic,
    tainted,
    lead: `The setup of ${repo.name} failed: ${quoted(command)}. ${labelOf(work)} goes on without it, so its checks may fail.`,
    body: fenced(output),
    closing: `Fix the cause, or set \`setup\` under \`repos.${repo.name}\` in config.yaml. Each new task tries the setup again.`,
  });
}

/** The owner hears of it, since only they can change the settings. The work may be private, so it is not named. */
export async function tellOfMissingPrograms(tx: Tx, work: Work, checks: CheckOutcome[]): Promise<void> {
  const { repo, host } = work;
  // An outsider may have chosen its hooks and their output.
  if (!repo || work.tainted) return;
  for (const { by, command, output } of checks.filter(({ couldNotRun }) => couldNotRun)) {
    const topic = `missing program ${repo.path} ${by} ${command}`;
    if (await wasToldLately(tx, topic, QUIET_MS.program)) continue;
    const setting = by === "hook" ? "`hooks: false`" : "`check` to the commands that can run";
    await postNotice(tx, {
      kind: "blocked",
      to: await findPerson(tx, OWNER),
      topic,
      lead: `${CHECK_OWNERS[by]} ${quoted(command)} cannot run, since its program is not installed. So no change to ${repo.name} can be routine.`,
      body: work.origin.person.id === OWNER.id ? fenced(clipMiddle(output, OUTPUT_CHARACTERS)) : undefined,
      closing: `Install the program on ${host}, or set ${setting} under \`repos.${repo.name}\` in config.yaml.`,
    });
  }
}

function quoted(command: string): string {
  return asCode(clip(oneLine(command), COMMAND_CHARACTERS));
}
