// Which decisions a word names, as in "3 5-9" and "all except 7". Pure.

/** Both ends belong to it. */
export type Range = [first: number, last: number];

export interface Selection {
  /** Each is answered, whatever it is about. */
  numbers: number[];
  /** Of these, only the speaker's changes that are ready are answered. */
  ranges: Range[];
  except: Range[];
}

const ALL: Range = [0, Infinity];

/** Nothing if the text holds anything else. */
export function parseSelection(text: string): Selection | undefined {
  const [wanted = "", unwanted, ...more] = text.split(/\b(?:except(?: for)?|but(?: not)?)\b/);
  const named = /^\s*(all|everything)[\s,]*$/.test(wanted) ? [ALL] : rangesIn(wanted);
  const except = unwanted === undefined ? [] : rangesIn(unwanted);
  if (!named || !except || more.length > 0) return undefined;
  const numbers = named.filter(([first, last]) => first === last).map(([first]) => first);
  return { numbers, ranges: named.filter(([first, last]) => first !== last), except };
}

export function isAll({ ranges }: Selection): boolean {
  return ranges.includes(ALL);
}

export function isIn(ranges: Range[], number: number): boolean {
  return ranges.some(([first, last]) => number >= first && number <= last);
}

function rangesIn(text: string): Range[] | undefined {
  const parts = text
    .replaceAll("#", "")
    .replace(/\s*(\p{Pd}|\.\.|\bto\b)\s*/gu, "-")
    .split(/[\s,]+/)
    .filter((part) => part && part !== "and");
  if (parts.length === 0 || !parts.every((part) => /^\d{1,9}(-\d{1,9})?$/.test(part))) return undefined;
  return parts.map((part) => {
    const ends = part.split("-").map(Number);
    return [Math.min(...ends), Math.max(...ends)];
  });
}
