// The owner's read-only commands. No shell runs them, and an argument can become no option and no second argument.

import { messageOf, Refusal } from "../../core/errors.ts";
import { clip, listed } from "../../core/text.ts";
import { type CommandConfig, PLACEHOLDER } from "../../core/tool-config.ts";
import { runProgram } from "../../hosts/system/program.ts";
import type { ToolServer } from "./tool-server.ts";

const TIMEOUT_SECONDS = 60;
const LONGEST_ARGUMENT = 200;
const MAX_OUTPUT_CHARACTERS = 1_000_000;
/** A plain name: no path and no address. */
const ANY_NAME = "\\w[\\w.-]*";

export function namedCommands(commands: Record<string, CommandConfig>, env: NodeJS.ProcessEnv): ToolServer {
  return {
    // The owner wrote the list.
    isSource: true,
    list: async () =>
      Object.entries(commands).map(([name, command]) => ({
        name,
        description: command.for,
        input: schemaOf(command),
        isReadOnly: true,
        isOpenWorld: false,
        isSource: command.source,
      })),

    async call(name, input) {
      const [program = "", ...args] = wordsOf(commands[name] as CommandConfig, input);
      return runProgram(program, args, { env, timeoutSeconds: TIMEOUT_SECONDS }).then(
        (output) => ({ ok: true, text: clip(output, MAX_OUTPUT_CHARACTERS) || "It printed nothing." }),
        (error: unknown) => ({ ok: false, text: messageOf(error) }),
      );
    },

    close: async () => {},
  };
}

function wordsOf(command: CommandConfig, input: Record<string, unknown>): string[] {
  const rules = rulesOf(command);
  const unknown = Object.keys(input).find((name) => !rules.has(name));
  if (unknown)
    throw new Refusal("invalid", `It takes no \`${unknown}\`. It takes ${listed([...rules.keys()]) || "nothing"}.`);
  const fill = (_: string, name: string): string => {
    const [given, rule] = [input[name], rules.get(name) ?? []];
    const value = typeof given === "string" || typeof given === "number" ? String(given) : "";
    const isPlain = value.length <= LONGEST_ARGUMENT && !/^(-|$)|\p{Cc}|(^|\/)\.\.(\/|$)/u.test(value);
    if (Array.isArray(rule) ? rule.includes(value) : isPlain && new RegExp(`^(?:${rule})$`, "u").test(value))
      return value;
    const wanted = Array.isArray(rule) ? `be ${listed(rule, "disjunction")}` : `match ${rule}, and not start with -`;
    throw new Refusal("invalid", `\`${name}\` must ${wanted}.`);
  };
  return command.run.map((word) => word.replace(PLACEHOLDER, fill));
}

function rulesOf({ run, args }: CommandConfig): Map<string, string | string[]> {
  const names = run.flatMap((word) => [...word.matchAll(PLACEHOLDER)].map(([, name = ""]) => name));
  return new Map(names.map((name) => [name, args[name] ?? ANY_NAME]));
}

function schemaOf(command: CommandConfig): object {
  const rules = [...rulesOf(command)];
  const properties = rules.map(([name, rule]) => [name, Array.isArray(rule) ? { enum: rule } : { pattern: rule }]);
  return { type: "object", properties: Object.fromEntries(properties), required: rules.map(([name]) => name) };
}
