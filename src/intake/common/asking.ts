const ASKING =
  /\b(please|pls|plz|drover|(can|could|would|will) (you|someone|somebody|anyone|anybody)|(we|someone|somebody) needs? to)\b|请|帮|麻烦/i;

/** It decides only how soon triage looks, never the verdict. */
export function soundsLikeAsking(text: string): boolean {
  return ASKING.test(text);
}
