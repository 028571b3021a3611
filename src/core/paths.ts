// What a file is for, by its path. Pure.

const TESTS = [
  /(^|[/._-])(tests?|fixtures?|testdata)([/._-]|$)/i,
  /(^|\/)(specs?|__snapshots__)\/|[._-]spec\.|\.snap$/i,
  /[a-z]Tests?\.\w+$/,
];

export function isTest(path: string): boolean {
  return TESTS.some((pattern) => pattern.test(path));
}

export function isProse(path: string): boolean {
  // Further down, a name such as `history` may be a program's.
  return (
    /\.(md|rst|adoc)$|(^|\/)docs?\/.*\.txt$|(^|\/)(changelog|changes|history|license|readme)\.txt$/i.test(path) ||
    /(^|\/)(CHANGELOG|CHANGES|HISTORY|LICENSE|README)$|^(changelog|license|readme)$/.test(path)
  );
}

export function isLockFile(path: string): boolean {
  return /\.lockb?$|[.-]lock\.(json|ya?ml|hcl)$|go\.sum$/.test(path);
}

/** It declares a project's dependencies. */
export function isManifest(path: string): boolean {
  return /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|requirements[^/]*\.txt|go\.mod|Cargo\.toml|Gemfile|pom\.xml)$/.test(
    path,
  );
}

/** Whatever it says, later agents will do. */
export function isForAgents(path: string): boolean {
  return /(^|\/)((AGENTS|CLAUDE|GEMINI|REVIEW|SKILL|copilot-instructions)(\.\w+)?\.md|\.(cursorrules|windsurfrules|clinerules|mcp\.json))$|(^|\/)\.(agents|claude|codex|cursor|gemini|opencode|drover|github\/(instructions|prompts|skills|agents))\//i.test(
    path,
  );
}
