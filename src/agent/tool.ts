import { type JSONSchema7, jsonSchema, type ToolSet } from "ai";
import { z } from "zod";
import type { Agent } from "../core/agents.ts";
import { Refusal } from "../core/errors.ts";
import type { JobId } from "../core/ids.ts";
import type { Tx } from "../store/store.ts";
import { requireKnownArguments } from "./arguments.ts";

/** One transaction of one agent. */
export interface Step {
  tx: Tx;
  agent: Agent;
  /** How large its window may grow. The loop gives this to tools. */
  windowTokens?: number;
}

/** Text for the model, or the job whose result that will be. A `Refusal` becomes a tool error. */
export type ToolOutcome = string | { job: JobId };

export interface Tool<Input = unknown> {
  description: string;
  input: z.ZodType<Input>;
  /** When it succeeds, there is nothing in its result that is worth a model call. */
  needsNoLook?: boolean;
  /** It changes nothing. So it has no `effect`, its failure stops no other call of its answer, and no failure stops it. */
  onlyLooks?: boolean;
  /** It can read anything that is stored, so it waits while something is being forgotten. */
  readsHistory?: boolean;
  /** Only code calls it, so no model is told of it. */
  isHidden?: boolean;
  /** How a call is listed once it has left the window. By default, one that succeeded is listed with its arguments. */
  effect?(input: Input, ok: boolean): string | undefined;
  /** Does ahead, outside any transaction, what would keep `run` waiting. `run` must work without it. */
  prepare?(input: Input): Promise<void>;
  /** May only change the database. Anything else is a job. */
  run(input: Input, step: Step): Promise<ToolOutcome>;
}

export type Tools = Record<string, Tool>;

/** The `effect` of a tool that changes something, but whose calls an agent need not remember. */
export const UNLISTED = (): undefined => undefined;

export function tool<Input>(definition: Tool<Input>): Tool<Input> {
  return definition;
}

/** For a tool that waits on something, and harms nothing if it is run twice or its result is lost. */
export function slowTool<Input, Value>(
  definition: Pick<Tool<Input>, "description" | "input" | "effect" | "onlyLooks"> & {
    compute(input: Input): Promise<Value>;
    finish(value: Value, input: Input, step: Step): Promise<string>;
  },
): Tool<Input> {
  const computed = new Map<string, Promise<Value>>();
  return {
    ...definition,
    async prepare(input) {
      const value = definition.compute(input);
      computed.set(JSON.stringify(input), value);
      await Promise.allSettled([value]);
    },
    async run(input, step) {
      const value = computed.get(JSON.stringify(input));
      computed.delete(JSON.stringify(input));
      if (!value) throw new Refusal("unavailable", "Its result was lost. Call it again.");
      return definition.finish(await value, input, step);
    },
  };
}

const declared = new WeakMap<object, ToolSet>();

/** The tools as a request carries them. With no `execute`, the SDK only reports their calls. */
export function declare(tools: Record<string, Pick<Tool, "description" | "input" | "isHidden">>): ToolSet {
  const known = declared.get(tools);
  if (known) return known;
  const declarations = Object.entries(tools)
    .filter(([, { isHidden }]) => !isHidden)
    .map(([name, { description, input }]) => {
      const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input", override: dropBounds });
      return [name, { description, inputSchema: jsonSchema(schema as JSONSchema7), strict: false }];
    });
  const toolSet: ToolSet = Object.fromEntries(declarations);
  declared.set(tools, toolSet);
  return toolSet;
}

export function parseInput<Input>({ input: schema }: Tool<Input>, input: unknown): Input {
  if (typeof input !== "object" || input === null) throw new Refusal("invalid", "The arguments must be a JSON object.");
  // Models often write null for an argument that they mean to leave out.
  const given = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
  requireKnownArguments(given, schema);
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new Refusal("invalid", `Wrong arguments.\n${z.prettifyError(parsed.error)}`);
}

/** Bounds are checked here anyway. In a request they cost tokens, and large ones break llama.cpp's grammars. */
function dropBounds({ jsonSchema: schema }: { jsonSchema: Record<string, unknown> }): void {
  for (const bound of ["minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum", "maxItems", "pattern"])
    delete schema[bound];
}

/** A model may name anything, such as "constructor". */
export function toolFor(name: string, tools: Tools): Tool | undefined {
  return Object.hasOwn(tools, name) ? tools[name] : undefined;
}
