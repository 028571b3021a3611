import { expect, test } from "vitest";
import { prepareDrover } from "../support/fixtures.ts";
import { serveOllama } from "../support/fronts.ts";
import { bash, report } from "../support/scripted-model.ts";

test("behind too small a window of Ollama's a message waits and the owner gets the remedy; a cloud's key file stays hidden", async () => {
  // A file that every sandbox can otherwise read.
  const keyFile = "/etc/shells";
  const drover = await prepareDrover({ env: { DROVER_MODEL: "qwen3:8b", GOOGLE_APPLICATION_CREDENTIALS: keyFile } });
  const ollama = await serveOllama(drover.model, "qwen3:8b", 2048);
  drover.env.DROVER_MODEL_URL = `${ollama.url}/v1`;
  await drover.start();

  const event = await drover.say("Hello");
  await drover.notice(({ text }) => /2048 tokens.*OLLAMA_CONTEXT_LENGTH=64000/s.test(text));
  expect(drover.model.requests).toEqual([]);
  ollama.windowTokens = 32_768;
  await drover.answerTo(event);
  await drover.notice(({ text }) => text.includes("a window of only 32768 tokens"));

  const work = await drover.ask("Look", [bash(`cat ${keyFile}; echo ended`), report("answer")], { verb: "think" });
  await drover.resultOf(work);
  expect(drover.model.resultsOf("Look")[0]).toContain("ended");
  expect(drover.model.resultsOf("Look")[0]).not.toContain("/bin/sh");
});
