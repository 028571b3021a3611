// Whether commits have reached a branch under other ids. Pure.

/** For `git log --patch`. A rebase keeps a commit's author, date and subject. */
export const PATCH_FORMAT = "--format=commit %H%n%ae %at %s";

interface Patch {
  identity: string;
  /** Those that it adds, or if there are none, those that it removes. */
  lines: Set<string>;
}

/** Workers commit at the same time and in the same words, so most of each commit's lines must be there too. */
export function wasRebased(ownLog: string, theirLog: string): boolean {
  const [own, theirs] = [patchesIn(ownLog), patchesIn(theirLog)];
  const isAmongTheirs = ({ identity, lines }: Patch): boolean =>
    theirs.some((other) => other.identity === identity && lines.intersection(other.lines).size * 2 > lines.size);
  return own.length > 0 && own.every(isAmongTheirs);
}

function patchesIn(log: string): Patch[] {
  return log
    .split(/^commit \w+\n/m)
    .slice(1)
    .map((entry) => ({
      identity: entry.split("\n", 1)[0] ?? "",
      lines: new Set(entry.match(/^\+(?!\+\+ ).*\w.*/gm) ?? entry.match(/^-(?!-- ).*\w.*/gm)),
    }));
}
