// Data is validated here, once, where it enters.

import type { Context } from "hono";
import type { z } from "zod";
import type { RouteSpec } from "../core/api/route-spec.ts";
import { Refusal } from "../core/errors.ts";

const FIELDS_IN_WORDS = new Map([
  ["text", "What you wrote"],
  ["q", "The search"],
  ["about", "The search"],
  ["since", "The first day"],
  ["before", "The last day"],
  ["at", "The time"],
  ["cron", "The schedule"],
  ["url", "The address"],
  ["attachments", "A message"],
]);

export async function bodyOf(context: Context, schema: RouteSpec["body"]): Promise<unknown> {
  if (!schema) return undefined;
  if (schema === "bytes") return new Uint8Array(await context.req.arrayBuffer());
  const body: unknown = await context.req.json().catch(() => {
    throw new Refusal("invalid", 'The body is not JSON. Send an object, such as {"text": "…"}.');
  });
  return validate(context, schema, body);
}

export function queryOf(context: Context, schema: RouteSpec["query"]): unknown {
  return schema && validate(context, schema, context.req.query());
}

function validate(context: Context, schema: z.ZodType, input: unknown): unknown {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues as [z.core.$ZodIssue];
  // A program, which has a token, needs the field's name. A person in the console has never seen it.
  const field = context.req.header("authorization") ? `\`${issue.path.join(".")}\`` : inWords(issue.path);
  const problem = issue.path.length > 0 ? `${field} ${issue.message}.` : "The body must be a JSON object.";
  throw new Refusal(issue.code === "too_big" && issue.origin === "string" ? "too_large" : "invalid", problem);
}

function inWords(path: PropertyKey[]): string {
  const name = path.findLast((part) => typeof part === "string") ?? "value";
  return FIELDS_IN_WORDS.get(name) ?? `The ${name.replace(/[A-Z]/g, " $&").toLowerCase()}`;
}
