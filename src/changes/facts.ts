// What code vouches for about a result, in words. Pure.

import { givesOrders } from "../core/authority.ts";
import { describeChecks, describeFindings, describeStakes } from "../core/change-wording.ts";
import { type Change, fitOf, type Revision, type WorkPull } from "../core/changes.ts";
import type { CheckOutcome } from "../core/checks.ts";
import { clip, fenced, lines, listed, oneLine, paragraphs } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { reasonForCare } from "./clearance.ts";
import { isLarge, riskOf, warningsAbout } from "./risk.ts";

const OUTPUT_SHOWN = 300;

/** How each failure ends, and how it ends on the base commit if it was already there. */
export function describeFailures({ number }: Pick<Work, "number">, checks: CheckOutcome[]): string {
  const endOf = (output: string): string =>
    fenced(output.length > OUTPUT_SHOWN ? `…${output.slice(-OUTPUT_SHOWN)}` : output);
  return paragraphs(
    ...checks.map(
      ({ output, baseOutput, doubt }) =>
        (baseOutput !== undefined || doubt === "fails") &&
        lines(
          `With the change (in full: \`drover show ${number}\`):`,
          endOf(output),
          baseOutput !== undefined && lines("On the base commit:", endOf(baseOutput)),
        ),
    ),
  );
}

/** What a person should know before their go, beyond the checks. */
export function describeCautions({ stakes }: Pick<Change, "stakes">, diff: string): string {
  if (stakes) return describeStakes(stakes);
  return isLarge(diff) ? "It is large, and its Worker has not said what it decides or what could break." : "";
}

/** What sets a change apart among many, in a few words each. */
export function reasonsToLook(work: Work, revision: Revision): string[] {
  const fit = fitOf(work.change)?.verdict ?? "clean";
  return [
    reasonForCare(revision, work.tainted),
    ...warningsAbout(revision),
    fit !== "clean" && `it ${fit === "fails" ? "fails on" : "conflicts with"} its target`,
    describeRequestedChanges(work.change.pull) && "its pull request has a request for changes",
    work.change.delivered && revision.resolution?.steps.at(-1)?.isContained === false && "its Worker had to adapt it",
  ].filter((reason) => typeof reason === "string");
}

/** Nothing if it merges cleanly, as far as is known. */
export function describeMisfit({ change }: Work): string {
  const { verdict = "clean", files = [] } = fitOf(change) ?? {};
  const target = change.target?.branch ?? "its target";
  if (verdict === "clean") return "";
  const fault =
    verdict === "fails" ? `fails its check on ${target}` : `conflicts with ${target} in ${clip(listed(files), 200)}`;
  return `It ${fault}. If you merge it, its Worker resolves that first.`;
}

export function describeResult(work: Work, revision: Revision): string {
  const { stat, checks, findings } = revision;
  const {
    repo,
    change: { delivered, pull },
  } = work;
  if (!repo) return work.intent === "execute" ? describeChecks(checks) : "";
  const size = oneLine(stat.split("\n").at(-1) ?? "") || "no change";
  const outcome = delivered
    ? `${pull ? `Pull request ${pull.url}` : `Branch \`${delivered.branch}\``} in ${repo.name}: ${size}${work.start.kind === "uncommitted" ? ", on top of your uncommitted changes as they were" : ""}.`
    : "Nothing was changed, so there is no branch.";
  return paragraphs(
    `${outcome} ${describeChecks(checks)}`,
    describeFailures(work, checks),
    lines(delivered && `**Risk: ${riskOf(revision, work.tainted).level}.**`, describeFindings(findings)),
    describeMisfit(work),
  );
}

/** Only members are named, since anybody else has chosen their own name. */
export function describeRequestedChanges(pull: WorkPull | null): string | undefined {
  const requests = pull?.verdicts?.filter(({ wantsChanges }) => wantsChanges) ?? [];
  if (pull?.state !== "open" || requests.length === 0) return undefined;
  const names = new Set(requests.map(({ by }) => (givesOrders(by) ? by.id : "a reviewer outside the team")));
  const isAnswered = requests.every(({ head }) => head !== pull.head);
  const since = isAnswered ? " They have not approved the commits that were pushed since." : "";
  return `Changes were requested on its pull request, by ${listed([...names])}.${since}`;
}
