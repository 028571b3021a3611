// From what the trial's Drover knows of itself to a cause and a remedy.

import type { DecisionView, Diagnostics } from "../../core/api/shapes.ts";
import { clip, count, oneLine } from "../../core/text.ts";
import { TRIAL_CAP } from "../../core/trial.ts";
import { type Failure, REPORT_IT } from "../../server/trial/run.ts";

/** Long enough for a limit per minute to pass. */
const OUTAGE_PATIENCE_MS = 90_000;

export const STRONGER_MODEL = "Try again, or choose a stronger model with `drover init`.";

const NO_TOOLS =
  "Choose a model that can call tools, with `drover init`. On a server of your own, turn tool calling on: " +
  "`--jinja` for llama.cpp, `--enable-auto-tool-choice` and a `--tool-call-parser` for vLLM.";

/** By how the last model call ended. */
const REMEDIES: Record<string, string> = {
  rejected: `If the provider's words name a setting or the model, change that with \`drover init\` or in config.yaml. ${REPORT_IT}`,
  "window-full": "Choose a model with a larger context window, or raise the window of your own server.",
  "cut-off": "Raise the model's limit on output, or choose another model with `drover init`.",
  empty: "The model's answers were empty. Check its server, or choose another model with `drover init`.",
};

export class StepFailure extends Error {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.cause);
    this.failure = failure;
  }
}

/** What keeps any step from ending, if anything does. */
export function obstacleIn(
  { sandboxProblem, outages: [outage], calls }: Diagnostics,
  decisions: Pick<DecisionView, "kind">[],
  wantsSandbox: boolean,
): Failure | undefined {
  if (sandboxProblem && wantsSandbox)
    return { step: "sandbox", cause: sandboxProblem, remedy: "Mend that, and run the trial again." };
  if (decisions.some(({ kind }) => kind === "cap")) {
    const cap = `$${TRIAL_CAP.usd} or ${count(TRIAL_CAP.tokens, "token")}`;
    const remedy = "The model goes round in circles, or is very dear. Choose another with `drover init`.";
    return { cause: `The trial has reached its cap of ${cap}, after ${count(calls.length, "model call")}.`, remedy };
  }
  const hasAnswered = calls.some(({ model, outcome }) => model === outage?.model && outcome === "answer");
  if (outage && (outage.remedy || !hasAnswered))
    return {
      cause: `The model ${outage.model} cannot be used (${outage.reason}).`,
      remedy: outage.remedy ?? "Check the address, your network and proxy, your rate limit and the provider's status.",
    };
  const ended = calls.filter(({ outcome }) => outcome !== undefined);
  const failed = ended.slice(ended.findLastIndex(({ outcome }) => outcome !== "unavailable") + 1);
  const [first, last] = [failed[0], failed.at(-1)];
  const ms = first && last ? Date.parse(last.at) + (last.ms ?? 0) - Date.parse(first.at) : 0;
  if (!last || ms < OUTAGE_PATIENCE_MS) return undefined;
  return {
    cause: `The model ${last.model} has not answered for ${Math.round(ms / 1000)} s${outage ? ` (${outage.reason})` : ""}.`,
    remedy:
      "Check your credit, your rate limit and the provider's status. For a slow server, raise `models.timeoutSeconds`.",
  };
}

/** For an agent that has come to rest without doing its part. `said` is its last word, or Drover's on it. */
export function shortfallOf(
  role: "router" | "worker",
  what: string,
  said: string | undefined,
  facts: Diagnostics,
): Failure {
  const cause = said ? `${what} Drover said: ${clip(oneLine(said), 600)}` : what;
  const outcome = facts.calls.findLast((call) => call.role === role && call.outcome)?.outcome ?? "";
  const remedy = facts.caveats[0] ?? REMEDIES[outcome];
  if (remedy) return { cause, remedy };
  const own = facts.answers.filter((answer) => answer.role === role);
  if (outcome === "answer" && own.every(({ tools }) => tools.length === 0))
    return { cause: `The model called no tool. ${cause}`, remedy: NO_TOOLS };
  // With no call at all, the model is not to blame.
  return { cause, remedy: outcome ? STRONGER_MODEL : `Run \`drover doctor\`. ${REPORT_IT}` };
}
