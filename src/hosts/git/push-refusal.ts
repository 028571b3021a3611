// Why a forge has refused a push, and who can do something about it. Pure.

import { clipMiddle, lines } from "../../core/text.ts";

const LONGEST_REASON = 6000;

export interface PushRefusal {
  /** In the forge's own words. */
  reason: string;
  /** What a person must do, if no change to the commits would help. */
  remedy?: string;
}

const LET_PAST = "or put Drover on the ruleset's bypass list";

/** A forge gives its reason only as prose. Any rule that is not among these goes to the Worker. */
const BEYOND_A_WORKER: [rule: RegExp, remedy: string][] = [
  [
    /verified signatures|unverified commit/i,
    `Set \`commit.gpgSign\` in the repository on Drover's host, with a key that the forge knows, ${LET_PAST}.`,
  ],
  [
    /(author|committer) email|GH007/i,
    `Set \`commits.author\` in config.yaml to an address that is allowed and start Drover again, ${LET_PAST}.`,
  ],
  [
    /refusing to allow .* workflow/i,
    "Give Drover's login the `workflow` scope or the Workflows permission, or tell its Worker to leave workflows alone.",
  ],
  [
    /(branch|ref) name must|creations being restricted|protected (ref|branch)|through a pull request|required status check/i,
    `Exclude Drover's branches (\`drover/**\`) from the rule, ${LET_PAST}.`,
  ],
];

/** Undefined if git has failed for any other reason, such as the network, the login or a fault at the forge. */
export function readPushRefusal(complaint: string): PushRefusal | undefined {
  const [, verdict] =
    /^ ?! \[remote rejected\] .*? \((.*(?:declined|refusing to allow).*)\)\s*$/m.exec(complaint) ?? [];
  if (!verdict) return undefined;
  const said = [...complaint.matchAll(/^remote:(.*)/gm)].map(([, line = ""]) => line.trim());
  const reason = lines(...said, verdict);
  const remedies = BEYOND_A_WORKER.flatMap(([rule, remedy]) => (rule.test(reason) ? remedy : []));
  return { reason: clipMiddle(reason, LONGEST_REASON), remedy: lines(...remedies) || undefined };
}
