// Keys and tokens in the lines that a change adds, in any of its commits.

import { extname } from "node:path";
import parseDiff from "parse-diff";
import { git } from "./git.ts";

const PRESET = "@secretlint/secretlint-rule-preset-recommend";

export interface Leak {
  path: string;
  /** The name of the rule that found it, such as `github`. Never the secret. */
  rule: string;
}

export async function findSecrets(results: string, base: string, commit: string): Promise<Leak[]> {
  const options = ["--patch", "--cc", "--unified=0", "--format=", "--find-renames", `${base}..${commit}`];
  // Git then takes a larger file for a binary one.
  const patches = await git(results, ["log", ...options], { settings: [["core.bigFileThreshold", "2m"]] });
  const byFile = Map.groupBy(parseDiff(patches), ({ to = "" }) => to);
  if (byFile.size === 0) return [];
  const { lintSource } = await import("@secretlint/core");
  const { creator } = await import("@secretlint/secretlint-rule-preset-recommend");
  const rules = [
    { id: "@secretlint/secretlint-rule-aws", options: { enableIDScanRule: true } },
    // A Worker must not be able to turn the scan off with a comment.
    { id: "@secretlint/secretlint-rule-filter-comments", disabled: true },
  ];
  const config = { rules: [{ id: PRESET, rule: creator, rules }] };

  const leaks: Leak[] = [];
  for (const [path, files] of byFile) {
    const changes = files.flatMap(({ chunks }) => chunks.flatMap((chunk) => chunk.changes));
    const content = changes.flatMap(({ type, content }) => (type === "add" ? content.slice(1) : [])).join("\n");
    const source = { filePath: path, content, ext: extname(path), contentType: "text" } as const;
    const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } });
    for (const { ruleId, range } of messages)
      if (!(await isOnBase(results, base, content.slice(...range))))
        leaks.push({ path, rule: ruleId.replace(/.*-rule-/, "") });
  }
  return [...Map.groupBy(leaks, ({ path }) => path).values()].flatMap(([first]) => first ?? []);
}

/** One that was only moved is nothing new. */
async function isOnBase(results: string, base: string, secret: string): Promise<boolean> {
  const [longest = ""] = secret.split("\n").toSorted((a, b) => b.length - a.length);
  return (await git(results, ["grep", "-l", "-F", "-f", "-", base], { input: longest, alsoFine: [1] })) !== "";
}
