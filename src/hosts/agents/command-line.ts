import { closeSync, openSync, readSync } from "node:fs";
import { quote } from "shell-quote";
import type { AgentProgram } from "../../core/coding-agents.ts";
import { findProgram } from "../sandbox/view.ts";

const NODE_SCRIPT = /^#!.*\bnode\b/;

export function commandLineOf({ command, usesOwnNode }: AgentProgram): string {
  const [name = "", ...rest] = command.split(" ");
  const path = usesOwnNode ? findProgram(name) : undefined;
  return path && NODE_SCRIPT.test(startOf(path)) ? quote([process.execPath, path, ...rest]) : command;
}

/** A program may be hundreds of megabytes. */
function startOf(path: string): string {
  const start = Buffer.alloc(100);
  const file = openSync(path, "r");
  try {
    return start.toString("utf8", 0, readSync(file, start));
  } finally {
    closeSync(file);
  }
}
