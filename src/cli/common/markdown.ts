import { forTerminal } from "../../core/text.ts";

/** A person at a terminal gets Markdown laid out, as in the chat. A pipe gets it as it was written. */
export async function forOutput(
  markdown: string,
  { isTTY, columns }: { isTTY?: boolean; columns?: number } = process.stdout,
): Promise<string> {
  const text = forTerminal(markdown);
  if (!isTTY) return text;
  const [{ Markdown }, { markdownTheme }] = await Promise.all([import("@earendil-works/pi-tui"), import("./theme.ts")]);
  const rows = new Markdown(text, 0, 0, markdownTheme).render(columns || 80);
  return rows.map((row) => row.trimEnd()).join("\n");
}
