// Data is validated here, once, where it enters.
import type { Context } from "hono";
import { z } from "zod";
import type { Person } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";

export const MAX_BODY_BYTES = 1_000_000;
const MAX_TEXT_CHARACTERS = 100_000;

export interface Env {
  Variables: { caller: Person };
}

export const textField = z
  .string("must be text")
  .max(MAX_TEXT_CHARACTERS, "is over 100,000 characters. Put long matter in a file in the repository, and name that")
  .refine((text) => text.trim() !== "", "is empty");

const limitProblem = "must be a whole number from 1 to 1000";
export const listQuery = z.object({
  limit: z.coerce.number(limitProblem).int(limitProblem).min(1, limitProblem).max(1000, limitProblem).default(100),
});

export async function bodyOf<Body>(context: Context, schema: z.ZodType<Body>): Promise<Body> {
  const body: unknown = await context.req.json().catch(() => {
    throw new Refusal("invalid", 'The body is not JSON. Send an object, such as {"text": "…"}.');
  });
  return validate(schema, body);
}

export function queryOf<Query>(context: Context, schema: z.ZodType<Query>): Query {
  return validate(schema, context.req.query());
}

function validate<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues as [z.core.$ZodIssue];
  const problem =
    issue.path.length > 0 ? `\`${issue.path.join(".")}\` ${issue.message}.` : "The body must be a JSON object.";
  throw new Refusal(issue.code === "too_big" && issue.origin === "string" ? "too_large" : "invalid", problem);
}
