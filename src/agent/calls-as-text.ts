// A model sometimes writes a tool call as text, most often behind a server that does not parse its format. That text is
// no answer, and it is never run either, since it may only quote what the model has read. Pure.

import escapeRegExp from "escape-string-regexp";
import { z } from "zod";
import type { Tools } from "./tool.ts";

/** How the chat templates of the common model families open a call. */
const MARKUP = [
  /<\/?(?:[\w-]+:)?(?:tool[_-]?(?:calls?|use|code|name)|function[_-]?calls?|invoke)(?=[\s>/=]|$)/im,
  /<(?:function|parameter|tool)(?:=|\s+name=)/i,
  /<\/?[|｜][^\s<>]*(?:tool|function|python_tag|channel|call|DSML)/i,
  /\[TOOL_(?:CALLS?|REQUEST)\]|<start_function_call>|✿FUNCTION✿|\bto=functions\./,
];
const CODE = /```.*?```|`[^`\n]*`/gs;
const ONE_BLOCK = /^```[\w-]*\n((?:(?!```).)*)(?:```)?$/s;

export function isCallAsText(text: string, tools: Tools): boolean {
  // In code within prose, such markup is being talked about. An answer that is nothing but one block is the call.
  const bare = ONE_BLOCK.exec(text)?.[1]?.trim() ?? text;
  const prose = bare.replace(CODE, "");
  if (MARKUP.some((pattern) => pattern.test(prose)) || /^```tool_(?:code|call)/m.test(text)) return true;

  const name = `(?:functions\\.|default_api[.:])?(?:${Object.keys(tools).map(escapeRegExp).join("|")})`;
  const argument = `(?:${Object.values(tools).flatMap(argumentsOf).map(escapeRegExp).join("|")})`;
  const namesTool = new RegExp(
    `["'](?:name|tool|tool_name|function|action|recipient_name)["']\\s*:\\s*["']${name}["']`,
  );
  const hasArguments = new RegExp(`["'](?:arguments|args|parameters|params|input|action_input|${argument})["']\\s*:`);
  if (namesTool.test(text) && hasArguments.test(text)) return true;

  if (/^\[?\s*\{\s*"name"\s*:\s*"[\w.]+"\s*,\s*"(?:arguments|parameters)"\s*:/.test(bare)) return true;

  const written = [
    `^(?:\\[|print\\(|call:|-> )?${name}(?::\\d+)?["']?[\\s:({]{0,9}[({]\\s*["']?${argument}["']?\\s*[:=]`,
    `^\\{\\s*"${name}"\\s*:\\s*\\{`,
    `<${name}(?:>\\s*(?:\\{|<${argument}>)|\\s+${argument}=)`,
    `^Action:\\s*${name}\\s*$`,
  ];
  return new RegExp(written.join("|"), "m").test(prose) || isArguments(bare, tools);
}

/** The arguments alone, with no word of the tool that they are for. They may be cut short, so they are not parsed. */
function isArguments(text: string, tools: Tools): boolean {
  const keys = [...text.matchAll(/(?<!\\)"(\w+)"\s*:/g)].map(([, key = ""]) => key);
  if (!/^\[?\s*\{/.test(text) || keys.length === 0) return false;
  return Object.values(tools).some((tool) => {
    const shape = shapeOf(tool);
    const required = argumentsOf(tool).filter((key) => !shape[key]?.safeParse(undefined).success);
    return keys.every((key) => Object.hasOwn(shape, key)) && required.every((key) => keys.includes(key));
  });
}

function shapeOf({ input }: Tools[string]): Record<string, z.ZodType> {
  return input instanceof z.ZodObject ? input.shape : {};
}

function argumentsOf(tool: Tools[string]): string[] {
  return Object.keys(shapeOf(tool));
}
