import { expect, test } from "vitest";
import { boardUpdate } from "../../src/context/board.ts";
import { Phrases } from "../../src/context/phrases.ts";
import { scrub } from "../../src/context/scrubbing.ts";
import { withFewerPictures } from "../../src/context/window/images.ts";
import { messagesOf } from "../../src/context/window/window.ts";
import { reasoningIn, replayFor } from "../../src/model/reasoning.ts";
import * as fc from "../support/fast-check.ts";

const holds = (...parts) => fc.assert(fc.property(...parts), { numRuns: 300 });
const mail = (text, more) => ({ kind: "mail", mail: "event", text, ...more });
const thought = (text, signature) => ({
  role: "assistant",
  content: [
    { type: "reasoning", text, providerOptions: { anthropic: { signature } } },
    { type: "text", text: "An answer." },
  ],
});

test("whatever happens to a transcript, reasoning goes back after exactly what it followed, and is lost no sooner", () => {
  const changes = fc.constantFrom(
    "none",
    "none",
    "none",
    "prompt",
    "tool",
    "model",
    "edit",
    "cut",
    "secret",
    "refusal",
  );
  return holds(fc.array(fc.tuple(changes, fc.nat()), { maxLength: 14 }), (steps) => {
    const [window, signed] = [[], new Map()];
    const asked = { instructions: "Be brief.", tools: {} };
    let [id, previous] = ["one", []];
    for (const [step, [change, position]] of steps.entries()) {
      const at = 2 * (position % (window.length / 2 || 1));
      if (change === "prompt") asked.instructions = `Be brief, ${position % 2}.`;
      if (change === "tool") asked.tools = { [`tool${position % 2}`]: {} };
      if (change === "model") id = id === "one" ? "two" : "one";
      if (change === "edit" && window[at]) window[at].text = "[forgotten]";
      if (change === "cut") window.splice(at, 2);
      if (change === "secret" && window[at]) window[at + 1].message.content[0].text = "[secret]";
      window.push(mail(`Message ${step}`));

      const request = { ...asked, messages: messagesOf(window) };
      const replay = replayFor({ id, bindsReasoning: true }, request, { isFreshStart: change === "refusal" });
      const sent = replay.request.messages.map(({ content }) => JSON.stringify(content));
      const upTo = (end, text) => JSON.stringify([id, asked, sent.slice(0, end), text]);
      for (const [index, { content }] of replay.request.messages.entries())
        if (content[0].type === "reasoning")
          expect(signed.get(content[0].providerOptions.anthropic.signature)).toBe(upTo(index, content[0].text));
      if (change === "none") expect(sent.slice(0, previous.length)).toEqual(previous);

      const answer = thought(`Thought ${step}`, `signature ${step}`);
      signed.set(`signature ${step}`, upTo(sent.length, `Thought ${step}`));
      window.push({ kind: "answer", message: structuredClone(replay.bind(answer)) });
      previous = [...sent, JSON.stringify(answer.content)];
    }
  });
});

test("a reader who takes the latest line on each row always has the whole board", () => {
  const board = fc.dictionary(fc.constantFrom("a", "b", "c", "d"), fc.constantFrom("queued", "running", "done"));
  return holds(fc.array(fc.tuple(board, fc.boolean()), { maxLength: 12 }), (boards) => {
    const [window, known] = [[], {}];
    for (const [states, isAnswered] of boards) {
      const rows = Object.entries(states).map(([key, state]) => ({ key, text: `- ${key} ${state}` }));
      const update = boardUpdate(window, { title: "Board", time: "now", rows });
      for (const [, key, state] of update?.text.matchAll(/^- (\w) (\w+)$/gm) ?? []) {
        expect(known[key]).not.toBe(state);
        known[key] = state;
      }
      for (const key of /No longer listed: (.*)/.exec(update?.text)?.[1].split(", ") ?? []) delete known[key];
      expect(known).toEqual({ ...states });
      window.push(...(update ? [update] : []), ...(isAnswered ? [mail("More")] : []));
    }
  });
});

test("pictures stay until they are too many or too old, and then leave together", () => {
  const answer = { kind: "answer", message: { role: "assistant", content: "Seen." } };
  const windowOf = (...groups) => groups.flatMap((images) => [answer, mail("Look", { images })]);
  const left = (window, seesBack) => withFewerPictures(window, seesBack).flatMap(({ images = [] }) => images);
  const four = windowOf(["a"], ["b", "c"], ["d"]);
  expect(withFewerPictures(four)).toBe(four);
  expect(left(windowOf(["a"], ["b", "c"], ["d"], ["e"]))).toEqual(["d", "e"]);
  expect(left(windowOf(["a"], ["b", "c", "d", "e", "f"]))).toEqual(["c", "d", "e", "f"]);
  expect(left(four, 2)).toEqual(["d"]);
});

test("forgetting takes words out of a model's reasoning too", () => {
  const forgotten = { isNamedIn: () => false, phrases: new Phrases(["the vault code is 4471"]) };
  const after = (text) => reasoningIn(scrub({ kind: "answer", message: thought(text) }, forgotten, false).message);
  expect([after("They said the vault code is 4471."), after("Hm.")]).toEqual([[], ["Hm."]]);
});
