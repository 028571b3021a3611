// The few plain words that code acts on itself, so that they work with no model and cannot be forged by one.

import { type Choice, choiceOf, plain, saysMerge } from "../../decisions/choices.ts";
import type { Obeying, PlainWords } from "../common/hooks.ts";
import { parseSelection, type Selection } from "./selection.ts";

const LONGEST_COMMAND = 1000;
const BY_NUMBER_ONLY = ["urgent", "pause", "draft", "hold", "drop", "revert"] as const;
const TAKING_BACK = /^(ungo|(undo|take back)( (the |my )?go( (for|on))?)?) /;

export type Command =
  | { kind: "answer"; choice: Choice; word: string; which: "only" | Selection }
  | { kind: "merge"; which: "only" | Selection }
  /** `here` is the work of its thread, or else everything. */
  | {
      kind: "stop" | "status" | "resume" | "urgent" | "pause" | "draft" | "hold" | "drop" | "revert";
      targets: string[] | "here" | "all";
    }
  | { kind: "of-feature"; obey: Obeying }
  | { kind: "add-repo"; location: string }
  | { kind: "always-go"; repo: string | undefined };

/** Only a message that is wholly a command is one: "stop using tabs" is a request. */
export function parseCommand(text: string, added: readonly PlainWords[] = []): Command | undefined {
  if (text.length > LONGEST_COMMAND) return undefined;
  const [, location] = /^\s*\/?add (?:the )?repo(?:sitory)?:? (\S*[/:]\S*?)\.?\s*$/i.exec(text) ?? [];
  if (location) return { kind: "add-repo", location };
  const line = plain(text).replace(/^\//, "");
  const rule = /^always go(?: (?:in|for|on) (?:this repo(?:sitory)?|(\S+))| here)?$/.exec(line);
  if (rule) return { kind: "always-go", repo: rule[1] };

  const obey = added.map((read) => read(line)).find(Boolean);
  if (obey) return { kind: "of-feature", obey };

  if (saysMerge(line)) return { kind: "merge", which: "only" };
  const [, toMerge] = /^(?:please )?merge[ :]+(.*?)(?:,? please)?$/.exec(line) ?? [];
  if (toMerge) {
    const which = parseSelection(toMerge);
    return which && { kind: "merge", which };
  }

  const whole = choiceOf(line);
  if (whole) return { kind: "answer", choice: whole, word: line, which: "only" };

  const [word = "", ...rest] = line
    .replace(TAKING_BACK, "hold ")
    .split(/[\s,]+/)
    .filter((part) => part !== "and");
  const choice = choiceOf(word);
  if (choice) {
    const which = rest.length === 0 ? "only" : parseSelection(rest.join(" "));
    return which && { kind: "answer", choice, word, which };
  }
  const isAll = rest.length === 1 && /^(all|everything)$/.test(rest[0] ?? "");
  const targets = isAll ? [] : rest.map((part) => part.replace(/^#/, ""));
  if (!targets.every((target) => /^(\d{1,9}|wrk_\w+)$/.test(target))) return undefined;

  const reach = isAll ? "all" : targets.length > 0 ? targets : "here";
  if (/^(stop|停|停止)$/.test(word)) return { kind: "stop", targets: reach };
  if (/^(status|状态)\??$/.test(word)) return { kind: "status", targets: reach };
  if (word === "resume") return { kind: word, targets: reach };
  const kind = BY_NUMBER_ONLY.find((each) => each === word);
  return kind && targets.length > 0 ? { kind, targets } : undefined;
}
