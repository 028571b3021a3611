// How a repository words its commits. Pure.

const CONVENTIONAL = /^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^)]+\))?!?: /;

/** Judged by a task's first words, for a Worker that gave no subject of its own. */
const TYPES: [type: string, pattern: RegExp][] = [
  ["docs", /^document|\b(readme|docs?|documentation)\b/i],
  ["test", /^(test|add (a |more )?tests?)\b/i],
  ["fix", /^(fix|correct|repair|prevent|reject|handle|stop)\b/i],
  ["refactor", /^(refactor|rename|move|extract|simplify)\b/i],
  ["chore", /^(bump|upgrade|update|remove|delete)\b/i],
];

/** Puts a message's subject in the Conventional Commits form, if that is the repository's and it is not yet. */
export function conform(message: string, recentSubjects: string[]): string {
  const isTheCustom =
    recentSubjects.filter((subject) => CONVENTIONAL.test(subject)).length > recentSubjects.length * 0.6;
  if (!isTheCustom || CONVENTIONAL.test(message)) return message;
  const [subject = ""] = message.split("\n");
  const [type = "feat"] = TYPES.find(([, pattern]) => pattern.test(subject)) ?? [];
  return `${type}: ${message.replace(/^\p{Lu}(?=\p{Ll})/u, (first) => first.toLowerCase())}`;
}
