import { type KyselyPlugin, OperationNodeTransformer, type PrimitiveValueListNode, type ValueNode } from "kysely";
import { redact } from "../core/secrets.ts";

/**
 * Every value on its way into the database loses its secrets and its NULs, which PostgreSQL refuses.
 * Requests, notices and pages are all built from what is stored, so this one place covers them.
 * Objects and arrays become JSON text, which the two drivers would otherwise encode differently.
 */
export const cleanValues: KyselyPlugin = {
  transformQuery: ({ node }) => new Cleaner().transformNode(node),
  transformResult: async ({ result }) => result,
};

class Cleaner extends OperationNodeTransformer {
  protected override transformValue(node: ValueNode): ValueNode {
    return { ...node, value: clean(node.value) };
  }

  protected override transformPrimitiveValueList(node: PrimitiveValueListNode): PrimitiveValueListNode {
    return { ...node, values: node.values.map(clean) };
  }
}

function clean(value: unknown): unknown {
  if (typeof value === "string") return cleanText(value);
  if (typeof value !== "object" || value === null || value instanceof Date || value instanceof Uint8Array) return value;
  return JSON.stringify(value, (_, inner: unknown) => (typeof inner === "string" ? cleanText(inner) : inner));
}

function cleanText(text: string): string {
  return redact(text).replaceAll("\0", "\uFFFD").toWellFormed();
}
