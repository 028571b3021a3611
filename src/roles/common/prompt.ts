import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Joins Markdown files from one role's folder. */
export function readPrompt(folder: string, ...files: string[]): string {
  return files.map((file) => readFileSync(join(folder, file), "utf8").trim()).join("\n\n");
}
