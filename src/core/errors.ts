import { redactError } from "./secrets.ts";

export type RefusalCode =
  "invalid" | "unauthorized" | "forbidden" | "not_found" | "conflict" | "too_large" | "unavailable";

/** An expected "no". Its message names the cause and the remedy, and is shown as it is to a person or a model. */
export class Refusal extends Error {
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(redactError(message));
    this.code = code;
  }
}

/** Something that passes by itself, such as a restart of the database. What it cut short may or may not have happened. */
export class Interruption extends Error {}

export interface LoggedError {
  at: number;
  doing: string;
  message: string;
}

export function messageOf(error: unknown): string {
  return redactError(error instanceof Error ? error.message : String(error));
}

/** For a `catch` that shows a refusal, and lets any other fault through. */
export function explain(error: unknown): string {
  if (error instanceof Refusal) return error.message;
  throw error;
}
