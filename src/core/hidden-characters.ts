// Characters that reorder or hide text could make it read as something that it is not. The console uses this too.

const REORDERING = /\p{Bidi_Control}/gu;
/** Joiners are not among them, since emoji and several scripts need those. Nor is a CR that ends its line. */
const HIDDEN_IN_CODE =
  /[\p{Bidi_Control}\u200B\u2028\u2029\u2060-\u2064\u{E0000}-\u{E007F}]|\r(?!\n|$)|[^\P{Cc}\t\n\r]/gu;

export function showReordering(text: string): string {
  return text.replace(REORDERING, nameOf);
}

/** For a diff, and other code that a person is to judge. */
export function showHidden(code: string): string {
  return code.replace(HIDDEN_IN_CODE, nameOf);
}

function nameOf(character: string): string {
  return `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;
}
