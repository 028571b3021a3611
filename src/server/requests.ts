// Data is validated here, once, where it enters.

import type { Context } from "hono";
import type { z } from "zod";
import type { RouteSpec } from "../core/api/route-spec.ts";
import { Refusal } from "../core/errors.ts";

export async function bodyOf(context: Context, schema: RouteSpec["body"]): Promise<unknown> {
  if (!schema) return undefined;
  if (schema === "bytes") return new Uint8Array(await context.req.arrayBuffer());
  const body: unknown = await context.req.json().catch(() => {
    throw new Refusal("invalid", 'The body is not JSON. Send an object, such as {"text": "…"}.');
  });
  return validate(schema, body);
}

export function queryOf(context: Context, schema: RouteSpec["query"]): unknown {
  return schema && validate(schema, context.req.query());
}

function validate(schema: z.ZodType, input: unknown): unknown {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues as [z.core.$ZodIssue];
  const problem =
    issue.path.length > 0 ? `\`${issue.path.join(".")}\` ${issue.message}.` : "The body must be a JSON object.";
  throw new Refusal(issue.code === "too_big" && issue.origin === "string" ? "too_large" : "invalid", problem);
}
