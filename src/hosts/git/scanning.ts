// What looks like a key or a token in the lines that some patches add.

import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import parseDiff from "parse-diff";

const PRESET = "@secretlint/secretlint-rule-preset-recommend";

export interface Suspect {
  path: string;
  rule: string;
  text: string;
}

export async function scanPatches(file: string): Promise<Suspect[]> {
  const byFile = Map.groupBy(parseDiff(await readFile(file, "utf8")), ({ to = "" }) => to);
  if (byFile.size === 0) return [];
  const { lintSource } = await import("@secretlint/core");
  const { creator } = await import("@secretlint/secretlint-rule-preset-recommend");
  const rules = [
    { id: "@secretlint/secretlint-rule-aws", options: { enableIDScanRule: true } },
    // A Worker must not be able to turn the scan off with a comment.
    { id: "@secretlint/secretlint-rule-filter-comments", disabled: true },
  ];
  const config = { rules: [{ id: PRESET, rule: creator, rules }] };

  const suspects: Suspect[] = [];
  for (const [path, files] of byFile) {
    await yieldToEventLoop();
    const changes = files.flatMap(({ chunks }) => chunks.flatMap((chunk) => chunk.changes));
    const content = changes.flatMap(({ type, content }) => (type === "add" ? content.slice(1) : [])).join("\n");
    const source = { filePath: path, content, ext: extname(path), contentType: "text" } as const;
    const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } });
    for (const { ruleId, range } of messages)
      suspects.push({ path, rule: ruleId.replace(/.*-rule-/, ""), text: content.slice(...range) });
  }
  return suspects;
}
