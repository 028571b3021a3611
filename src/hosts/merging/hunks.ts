// A file as git leaves it after a conflict. Pure.

/** Far longer than a heading's underline, which looks like a marker and may fill a line. */
export const MARKER_SIZE = 1001;

const MARKER = new RegExp(`^([<|=>])\\1{${MARKER_SIZE - 1},}`);
const SIDE_AFTER = { "<": "target", "|": "base", "=": "change" } as const;

/** Each line has its line end. */
export type Hunk = Record<"target" | "base" | "change", string[]>;

export interface Conflicted {
  hunks: Hunk[];
  /** The lines before each hunk, and those after the last. */
  around: string[][];
}

export function linesOf(text: string): string[] {
  return text ? text.split(/(?<=\n)/) : [];
}

export function readHunks(text: string): Conflicted {
  const file: Conflicted = { hunks: [], around: [] };
  let lines: string[] = [];
  file.around.push(lines);
  for (const line of linesOf(text)) {
    const marker = MARKER.exec(line)?.[1] as keyof typeof SIDE_AFTER | ">" | undefined;
    if (marker === "<") file.hunks.push({ target: [], base: [], change: [] });
    const hunk = file.hunks.at(-1);
    if (!marker || !hunk) lines.push(line);
    else if (marker !== ">") lines = hunk[SIDE_AFTER[marker]];
    else {
      lines = [];
      file.around.push(lines);
    }
  }
  return file;
}

/** The file with these lines in place of its hunks. */
export function withHunks({ around }: Conflicted, resolved: string[][]): string {
  return around.flatMap((lines, index) => [...lines, ...(resolved[index] ?? [])]).join("");
}

export function sideOf(file: Conflicted, side: keyof Hunk): string {
  return withHunks(
    file,
    file.hunks.map((hunk) => hunk[side]),
  );
}

/** Also in a diff, where each line has a sign before it. */
export function withUsualMarkers(text: string): string {
  const labels: Record<string, string> = { "<": " target", "|": " base", "=": "", ">": " change" };
  const marker = new RegExp(`^([ +-]?)([<|=>])\\2{${MARKER_SIZE - 1},}.*`, "gm");
  return text.replace(marker, (_, sign: string, mark: string) => `${sign}${mark.repeat(7)}${labels[mark]}`);
}

export function countMarkers(text: string): number {
  return text.match(/^(<{7}|>{7})( |\r?$)/gm)?.length ?? 0;
}
