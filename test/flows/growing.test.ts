import { expect, onTestFinished, test } from "vitest";
import * as fc from "../support/fast-check.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { writeFiles } from "../support/repo.ts";
import { bash, call, report, ScriptedModel, say } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

test.runIf(process.env.ALL_TESTS)(
  "every role's requests only grow between new windows, and Anthropic takes them all with their thinking",
  async () => {
    const drover = await prepareDrover({
      env: { DROVER_MODEL_URL: "", DROVER_MODEL: "", ANTHROPIC_API_KEY: "test-key" },
    });
    onTestFinished(drover.model.close);
    const model = await ScriptedModel.start("anthropic");
    drover.model = model;
    drover.configure({ providers: { anthropic: { url: model.url } } });
    await drover.start();
    model.watchdog = ({ results }) => (results.length > 0 ? say("All is well.") : call("query", { table: "work" }));
    model.script("Helper", [bash("echo one"), bash("echo two"), report("done")]);
    const work = await drover.ask(
      "Long",
      ({ news, step }) =>
        step === 0 ? call("delegate", { task: "Helper" }) : news.includes("Round") ? bash("date") : report("answer"),
      { verb: "think" },
    );
    await drover.reaches(work, "done");

    const steer = async (round, more) => {
      await drover.say(`steer Long: Round ${round}.`, more);
      await model.hears("Long", `Round ${round}.`);
      await drover.reaches(work, "done");
    };
    const growing = {
      message: (round) => drover.converse(`Message ${round}`),
      correction: steer,
      async question() {
        const { body } = await drover.api("POST", "/watchdog", { text: "How is it going?" });
        const answerOf = async () =>
          (await drover.get("/watchdog")).consultations.find(({ id }) => id === body.id).answer;
        await until("its answer", answerOf);
      },
    };
    const changing = {
      async picture(round) {
        const { body } = await drover.api(
          "POST",
          "/attachments?name=screen.gif",
          `GIF89a\x01\x01\x01\x01 of round ${round}`,
        );
        await steer(round, { attachments: [body.id] });
      },
      async prompt(round) {
        writeFiles(drover.home, { "prompts/router.md": `Route, ${round}.`, "prompts/worker.md": `Work, ${round}.` });
        await steer(round);
      },
      async forgetting(round) {
        const { replyTo } = await drover.converse(`The door code of round ${round} is 4471-${round}-8812`);
        await drover.converse("Thank you");
        await drover.api("DELETE", `/events/${replyTo}`);
        await drover.converse("And now?");
        const { messages } = model.requestsOf("router").at(-1).body;
        expect(JSON.stringify(messages.slice(-4))).not.toContain('"signature"');
      },
    };
    const play = async (moves, seed) => {
      const names = [...Object.keys(moves), ...Object.keys(moves)];
      const [order] = await fc.sample(fc.shuffledSubarray(names, { minLength: names.length }), { seed, numRuns: 1 });
      for (const [index, name] of order.entries()) await moves[name](`${seed}${index}`).then(() => drover.settles());
    };

    await play(growing, 1);
    for (const agent of ["router", "Long", "Helper", "watchdog"]) {
      const requests = model.requestsOf(agent).map(({ chat }) => [chat.tools, ...chat.messages]);
      expect(requests.length).toBeGreaterThan(2);
      for (const [index, earlier] of requests.slice(0, -1).entries())
        expect(requests[index + 1].slice(0, earlier.length)).toEqual(earlier);
      expect(JSON.stringify(model.requestsOf(agent).at(-1).body).match(/"signature"/g)).toHaveLength(
        requests.length - 1,
      );
    }

    await play({ ...growing, ...changing }, 2);
    expect([model.refusals, model.usage.droppedBlocks]).toEqual([[], 0]);
  },
);
