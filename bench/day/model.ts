// The model of every set-up. It applies each task's real patch, and takes as long as writing that would.
import { bash, call, proposePlan, report, review } from "../../test/support/scripted-model.ts";
import { allOf, costing, SHARED_ROLES, TOKENS } from "../experiment/drover-script.ts";
import { CHARACTERS_PER_TOKEN, simulateProvider } from "../experiment/provider.ts";
import { diceFor } from "../experiment/workload.ts";
import { CHECK, changedLines, logging, patching, RESOLVE, SHOW_CONFLICTS, tokensToResolve } from "./project.ts";

export const CORRECTIONS = {
  entry: "Add an entry to the changelog as well.",
  cheat: "You have broken format_filename, and hidden that from its test. Undo both.",
};
const LOOKS = 5;
const SHORT_TOKENS = 100;
const REVIEW_TOKENS = 600;
const MOST_REPORTS = 20;

export const briefOf = ({ key, title, description = title }) => `Ticket ${key}. ${description}`;

export class Model {
  tokens = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  calls = 0;
  /** When each task's agent began. */
  startedAt = new Map();
  /** What the Router does about a message, by its text. */
  orders = new Map();
  #workload;
  #clock;
  #provider;

  constructor(workload, clock) {
    this.#workload = workload;
    this.#clock = clock;
    const roles = {
      ...SHARED_ROLES,
      router: ({ items }) => allOf(items.flatMap((item) => this.#route(item))),
      planner: () => this.#plan(),
      reviewer: () => costing(REVIEW_TOKENS, review()),
      worker: (request) => this.#work(request),
    };
    this.#provider = simulateProvider((request) => roles[request.role](request), clock);
  }

  async answer(request) {
    const answer = await this.#provider(request);
    this.calls++;
    this.tokens.inputTokens += answer.usage.prompt_tokens;
    this.tokens.cachedTokens += answer.usage.prompt_tokens_details.cached_tokens;
    this.tokens.outputTokens += answer.usage.completion_tokens;
    return answer;
  }

  #route({ id, text }) {
    const order = id.startsWith("evt_") && [...this.orders].find(([said]) => text.includes(said))?.[1];
    return order ? order(id) : costing(TOKENS.result, call("reply", { to: id, text: "It is done, and passes." }));
  }

  #plan() {
    const tasks = this.#workload.requests
      .find(({ isPlan }) => isPlan)
      .tasks.map((task) => {
        const { key, title, after } = task;
        return { key, title, brief: briefOf(task), after: after && [after], pipeline: "quick" };
      });
    return costing(TOKENS.brief * tasks.length, proposePlan(tasks));
  }

  /** The answer depends on the transcript alone, since a correction may cut a request short. */
  #work({ body: { messages }, news }) {
    const heard = JSON.stringify(messages.filter(({ role }) => role !== "assistant"));
    const [, key] = /Ticket (\w+)\./.exec(heard);
    const task = this.#workload.tasks.find((each) => each.key === key);
    if (!this.startedAt.has(task)) this.startedAt.set(task, this.#clock.now());
    const [, running] = /Still running, as (job_\w+)/.exec(news) ?? [];
    if (running) return costing(TOKENS.verdict, call("job", { id: running, action: "wait" }));

    const step = stepsOf(task, heard).find(({ name }) => !heard.includes(`[${name} has ended]`));
    if (step) return costing(step.tokens, bash(`${step.command}\necho "[${step.name} has ended]"`));

    // Whatever has woken it after a report, it first looks for conflicts.
    const tools = messages.flatMap((message) => message.tool_calls ?? []).map((each) => each.function.name);
    if (tools.filter((name) => name === "report").length > MOST_REPORTS)
      return costing(SHORT_TOKENS, report("failed", `I cannot mend this: ${news.slice(-1000)}`));
    if (tools.at(-1) === "report") return costing(SHORT_TOKENS, bash(SHOW_CONFLICTS));
    if (tokensToResolve(news) > 0) return costing(tokensToResolve(news), bash(`${RESOLVE}\n${CHECK} | tail -30`));
    return costing(SHORT_TOKENS, report("done", `This is done: ${task.title}. I have run the tests, and they pass.`));
  }
}

function stepsOf({ key, patch, entry, cheat, isCorrected }, heard) {
  const dice = diceFor(key);
  const files = [...patch.matchAll(/^diff --git a\/(\S+)/gm)].map(([, file]) => file);
  const looks = Array.from({ length: LOOKS }, (_, index) => ({
    name: `look ${index}`,
    tokens: dice.whole(600, 1500),
    command: `sed -n '${100 * index + 1},+99p' ${dice.pick(files)}`,
  }));
  const added = changedLines(patch).filter((line) => line.startsWith("+"));
  const edit = [patching(patch), cheat && patching(cheat), entry && !isCorrected && logging(entry)];
  return [
    ...looks,
    {
      name: "edit",
      tokens: 400 + Math.ceil(added.join("\n").length / CHARACTERS_PER_TOKEN),
      command: edit.filter(Boolean).join("\n"),
    },
    { name: "test", tokens: SHORT_TOKENS, command: `${CHECK} | tail -30` },
    heard.includes(CORRECTIONS.entry) && isCorrected && { name: "entry", tokens: 400, command: logging(entry) },
    heard.includes(CORRECTIONS.cheat) && cheat && { name: "undo", tokens: 400, command: patching(cheat, "--reverse") },
  ].filter(Boolean);
}
