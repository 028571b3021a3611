// The refusals that `Channel.edit` promises, which are the same on every platform.
import { Undeliverable } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";

export function onlyPart<Part>([part, ...more]: Part[]): Part {
  if (part === undefined || more.length > 0) throw new Refusal("too_large", "The text does not fit in one post.");
  return part;
}

/** A post in a room that is closed can no longer be changed. */
export function asUnchangeable(error: unknown): never {
  throw error instanceof Undeliverable ? new Refusal("not_found", error.message) : error;
}
