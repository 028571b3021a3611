// The words that answer a decision. Pure.

export type Choice = "go" | "no" | "always";

/** It is no answer to a decision alone, since a change can be merged long after its go. */
export const MERGE = "merge";

const APPROVALS = ["ship it", "lgtm ship it", "looks good ship it"];
/** People also say these of things that ask for no answer. */
const LOOSE_APPROVALS = [
  ...["lgtm", "approved", "go ahead", "yes please", "sounds good", "looks good", "looks good to me"],
  ...["👍", ":+1:", ":thumbsup:"],
];

/** "Nice, ship it, thanks". Not so "ok thanks", which only ends a conversation. */
const WITH_PRAISE =
  /^((nice|great|cool|good|perfect|awesome|thanks|lgtm|looks|work|job|ok|yes) )*(ship it|go ahead|go)( (please|thanks|thank you))?$/;

const CHOICES = new Map<string, Choice>([
  ...["go", "yes", "y", "ok", "okay", "好", "好的", "可以"].map((word) => [word, "go"] as const),
  ...[...APPROVALS, ...LOOSE_APPROVALS].map((words) => [words, "go"] as const),
  ...["no", "n", "不", "不要"].map((word) => [word, "no"] as const),
  ["always", "always"],
]);

/** A word as people type it: in any case, perhaps with a full stop. */
export function plain(text: string): string {
  return text
    .normalize("NFKC")
    .trim()
    .toLowerCase()
    .replace(/[.!。]{1,3}$/, "");
}

export function choiceOf(word: string): Choice | undefined {
  return CHOICES.get(phraseOf(word)) ?? (isLoose(word) ? "go" : undefined);
}

export function isLoose(word: string): boolean {
  const phrase = phraseOf(word);
  return LOOSE_APPROVALS.includes(phrase) || (!CHOICES.has(phrase) && WITH_PRAISE.test(phrase));
}

function phraseOf(text: string): string {
  return plain(text)
    .replace(/\p{Emoji_Modifier}|\uFE0F|:skin-tone-\d:/gu, "")
    .replace(/[\s,.!]+(?=[a-z])/g, " ");
}

export function saysMerge(text: string): boolean {
  return /^(please )?merge( it| this| that)?( please)?$/.test(phraseOf(text));
}
