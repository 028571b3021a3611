// A model sometimes writes a tool call as text, most often behind a server that does not parse its format. That text is
// no answer, and it is never run either, since it may only quote what the model has read. Pure.

import escapeRegExp from "escape-string-regexp";
import { z } from "zod";
import type { Tool } from "./tool.ts";

/** How the chat templates of the common model families open a call. */
const MARKUP = [
  /(?<![A-Za-z]{2})<(?:[\w-]+:)?(?:tool_?(?:calls?|use|code)|function_?calls?|invoke)(?:\s+\w+=|>\s*(?:[[{<]|\w+\s*[({<]|\w*$))/im,
  /<(?:tool_call|function_calls)>\s*[[{<]|<(?:function|parameter|tool)(?:=|\s+name=)/i,
  /<\/?[|｜][^\s<>]{0,20}(?:tool|function|python_tag|channel|call|DSML)/i,
  /\[TOOL_(?:CALLS?|REQUEST)\]|<start_function_call>|✿FUNCTION✿|\bto=functions\.|\bdefault_api[.:]/,
];
const NAME_KEYS = ["name", "tool", "tool_name", "function", "action", "recipient_name"];
const ARGUMENT_KEYS = ["arguments", "args", "parameters", "params", "input", "action_input"];
const JSON_KEY = /(?<!\\)["'](\w+)["']\s*:/g;

type Signatures = Record<string, Pick<Tool, "input">>;

/** `marks` are further patterns that only a call of these tools has. */
export function isCallAsText(text: string, tools: Signatures, marks: RegExp[] = []): boolean {
  // Code in the middle of prose is being talked about. A call is the last thing that a model writes.
  const pieces = text.split(/^```[\w-]*$/m);
  const lastBlock = pieces.length % 2 === 0 ? pieces.at(-1) : pieces.at(-1)?.trim() ? "" : pieces.at(-2);
  const prose = pieces.filter((_, index) => index % 2 === 0).join("\n");
  const meant = [/^`([^`]+)`$/.exec(text)?.[1] ?? prose.replace(/`[^`\n]*`/g, ""), lastBlock ?? ""];
  return meant.some(
    (piece) =>
      [...MARKUP, ...marks].some((markup) => markup.test(piece)) ||
      isWrittenOut(piece, tools) ||
      isJsonCall(piece, tools),
  );
}

/** Such as `bash(command="ls")`, or `<bash><command>`. */
function isWrittenOut(text: string, tools: Signatures): boolean {
  const anyOf = (words: string[]): string => `(?:${words.map(escapeRegExp).join("|")})`;
  const name = `(?:functions\\.)?${anyOf(Object.keys(tools))}`;
  const argument = anyOf(Object.values(tools).flatMap((tool) => Object.keys(shapeOf(tool))));
  const forms = [
    `^(?:\\[|call:|-> )?${name}(?::\\d+)?[\\s:]{0,3}[({]{1,2}\\s*(?:["']|${argument}\\s*[:=]\\s*["'])[^\\n]*(?:[)}\\],]|\\n)\\s*$`,
    `^\\{\\s*"${name}"\\s*:\\s*\\{`,
    `<${name}(?:>\\s*(?:\\{|<${argument}>)|\\s+${argument}=)`,
    `^Action:\\s*${name}\\s*$`,
  ];
  return new RegExp(forms.join("|"), "m").test(text);
}

/** It may be cut short or quoted wrongly, so its keys are looked at, and it is not parsed. */
function isJsonCall(text: string, tools: Signatures): boolean {
  const keys = new Set([...text.matchAll(JSON_KEY)].map(([, key = ""]) => key));
  const has = (names: string[]): boolean => names.some((name) => keys.has(name));
  if (has(NAME_KEYS) && has(ARGUMENT_KEYS)) return true;
  if (!/^\s*\[?\s*\{/.test(text)) return false;
  // The arguments alone. Data may happen to have one of a tool's keys, so they must be half of all.
  return Object.values(tools).some((tool) => {
    const shape = Object.entries(shapeOf(tool));
    const given = shape.filter(([key]) => keys.has(key));
    const lacksNone = shape.every(([key, schema]) => keys.has(key) || schema.safeParse(undefined).success);
    return lacksNone && given.length > 0 && 2 * given.length >= keys.size;
  });
}

function shapeOf({ input }: Signatures[string]): Record<string, z.ZodType> {
  return input instanceof z.ZodObject ? input.shape : {};
}
