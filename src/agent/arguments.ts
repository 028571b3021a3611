// An argument that a tool does not have is refused. To ignore `append: true` would erase a file.

import { z } from "zod";
import { Refusal } from "../core/errors.ts";
import { clip, listed } from "../core/text.ts";

type Shape = z.core.JSONSchema.BaseSchema;

/** With one of these, a schema may have more properties than it lists. */
const WIDENERS = ["allOf", "anyOf", "oneOf", "$ref", "patternProperties", "then"];

const shapes = new WeakMap<z.ZodType, Shape>();

export function requireKnownArguments(given: object, schema: z.ZodType): void {
  const shape = shapes.get(schema) ?? z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  shapes.set(schema, shape);
  requireKnown(given, shape, "");
}

/** For a tool that somebody else has declared, by its JSON Schema. */
export function requireArgumentsOf(given: object, shape: object): void {
  requireKnown(given, shape, "");
}

function requireKnown(value: unknown, shape: unknown, within: string): void {
  if (typeof value !== "object" || value === null || typeof shape !== "object" || shape === null) return;
  const { properties, additionalProperties, items } = shape as Shape;
  if (Array.isArray(value)) for (const item of value) requireKnown(item, items, within);
  if (Array.isArray(value) || !properties || additionalProperties || WIDENERS.some((key) => key in shape)) return;
  for (const [name, inner] of Object.entries(value).filter(([, each]) => each !== null)) {
    if (Object.hasOwn(properties, name)) requireKnown(inner, properties[name], `${within}${name}.`);
    else
      throw new Refusal(
        "invalid",
        `There is no argument \`${within}${clip(name, 50)}\`, so nothing was done. There ${Object.keys(properties).length > 0 ? `is ${listed(Object.keys(properties))}` : "are none"}.`,
      );
  }
}
