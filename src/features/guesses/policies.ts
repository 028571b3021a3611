import { POLICIES } from "../../core/api/shapes.ts";
import type { EditableText } from "../../roles/common/editable.ts";
import { readPrompt } from "../../roles/common/prompt.ts";

/** A way in which Drover works ahead. Each has a Markdown file of its name. */
export type Policy = (typeof POLICIES)[number];

export const POLICY_TEXTS: EditableText[] = POLICIES.map((policy) => ({
  name: `policies/${policy}`,
  shipped: readPrompt(import.meta.dirname, `policies/${policy}.md`),
  mayBeEmpty: true,
}));
