import { expect, test } from "vitest";
import { keysIn, linesIn, Phrases } from "../../src/context/phrases.ts";
import { FORGOTTEN } from "../../src/core/messages.ts";

test("every long line of what is forgotten is struck, however many there are, and wherever it is quoted", () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `the vault's word is "${index}"`);
  const phrases = new Phrases(linesIn([lines.join("\n"), "too short", "the vault's word"]));
  expect(phrases.strikeFrom(`${lines[4999]}${lines[7]}, too short`)).toBe(`${FORGOTTEN}${FORGOTTEN}, too short`);
  expect(phrases.strikeFrom(JSON.stringify({ brief: lines[300] }))).toBe(`{"brief":"${FORGOTTEN}"}`);
  expect(phrases.strikeFrom("the vault's word is kept")).toBe(`${FORGOTTEN} is kept`);
});

test("a word that looks like a key is struck out of other words too, and an id or a long word is not", () => {
  const said = "Use KEY=sk-live-4f9a8b7c, for wrk_7k2m9xq4ab (internationalisation).";
  expect(new Phrases(keysIn([said])).strikeFrom(said)).toBe(said.replace("sk-live-4f9a8b7c", FORGOTTEN));
});
