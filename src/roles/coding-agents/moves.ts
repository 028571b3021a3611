// What the Worker does next, from what the other coding agent has just done. Pure.

import { z } from "zod";
import { isCallAsText } from "../../agent/calls-as-text.ts";
import type { Tools } from "../../agent/tool.ts";
import type { CallResult, Entry } from "../../core/agents.ts";
import { GO_ON } from "../../core/coding-agents.ts";
import { paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";

export const TOOL = "coding_agent";

/** With none, the Worker sleeps until its question is answered. */
export type Move =
  | { tool: typeof TOOL; text?: string; isNudge?: boolean }
  | { tool: "report"; kind: "answer" | "done" | "question" | "failed"; text: string }
  | undefined;

const NUDGE: Move = { tool: TOOL, text: GO_ON, isNudge: true };
const MAX_FAILURES = 3;
const CALL_AS_TEXT =
  "You wrote a tool call as text, so it was not run and reached nobody. Make it a real tool call. If it was only an example, say your answer in words.";
const KEEPS_WRITING_CALLS =
  "Its model writes its tool calls as text. Choose a model, or a server, that supports tool calls.";

const taking = (...names: string[]): Pick<Tools[string], "input"> => ({
  input: z.object(Object.fromEntries(names.map((name) => [name, z.string()]))),
});

/** The usual tools of Claude Code, Codex and Gemini CLI. ACP does not say which an agent has. */
const THEIR_TOOLS = {
  Bash: taking("command"),
  Read: taking("file_path"),
  Write: taking("file_path", "content"),
  Edit: taking("file_path", "old_string", "new_string"),
  shell: taking("command"),
  exec_command: taking("cmd"),
  apply_patch: taking("input"),
  run_shell_command: taking("command"),
  read_file: taking("file_path"),
  write_file: taking("file_path", "content"),
};

export function nextMove(window: Entry[], intent: Work["intent"], ownTools: Tools): Move {
  const news = window.slice(window.findLastIndex(({ kind }) => kind === "answer") + 1);
  const mail = news.filter((entry) => entry.kind === "mail" && !["gap", "summary", "effects"].includes(entry.mail));
  const results = window.filter((entry) => entry.kind === "result");
  const result = news.findLast((entry) => entry.kind === "result");
  const refusal = result?.tool === "report" && !result.ok && !result.isSkipped && result.text;
  if (refusal || mail.length > 0)
    return { tool: TOOL, text: paragraphs(refusal, ...mail.map((entry) => entry.kind === "mail" && entry.text)) };
  if (!result) return NUDGE;
  if (result.tool === "report" && result.ok) return undefined;
  if (!result.ok)
    return results.slice(-MAX_FAILURES).filter(({ ok }) => !ok).length === MAX_FAILURES ? giveUp(result.text) : NUDGE;
  if (!endsTurn(result)) return { tool: TOOL };

  const endsInCall = (each: CallResult): boolean =>
    endsTurn(each) && isCallAsText(each.text, { ...ownTools, ...THEIR_TOOLS });
  if (endsInCall(result)) {
    const sinceReport = results.slice(results.findLastIndex(({ tool }) => tool === "report") + 1, -1);
    return sinceReport.some(endsInCall) ? giveUp(KEEPS_WRITING_CALLS) : { tool: TOOL, text: CALL_AS_TEXT };
  }
  const kind = intent === "think" ? "answer" : result.found === "turn-ended" ? "done" : "question";
  return { tool: "report", kind, text: result.text };
}

function endsTurn({ found }: CallResult): boolean {
  return found === "turn-ended" || found === "turn-ended-unchanged";
}

function giveUp(why: string): Move {
  return { tool: "report", kind: "failed", text: `The coding agent could not go on. ${why}` };
}
