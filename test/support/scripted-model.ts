// A model that does as its scripts say. Each answer depends on the request alone, so it can be asked twice.
import { serveModel } from "./model-server.ts";
import { serveProvider } from "./providers/index.ts";
import { until } from "./until.ts";

export const call = (name, args) => ({ calls: [{ name, args }] });
export const together = (...answers) => ({ calls: answers.flatMap((answer) => answer.calls) });
export const say = (text) => ({ text });
export const bash = (command, more = {}) => call("bash", { command, ...more });
export const write = (path, content = "new\n") => call("write", { path, content });
export const report = (kind, text = `It is ${kind}.`, more = {}) => call("report", { kind, text, ...more });
export const proposePlan = (tasks, more = {}) => call("propose_plan", { tasks, ...more });
export const review = (...findings) => call("review", { findings });
export const done = (more = {}) => report("done", "Finished.", more);

/** Understands lines such as `start: Title`, `think: Title`, `steer Title: text` and `stop: Title`.
 * Further arguments for `start_work` go before the colon, as percent-encoded JSON. */
export function obedientRouter(request) {
  const idOf = (title) =>
    [...request.text.matchAll(new RegExp(`^- (wrk_\\w+) #\\d+ ${RegExp.escape(title)} \\(`, "gm"))].at(-1)?.[1];
  const act = (cause, line) => {
    const [, verb, target, text] = /^(start|think|scratch|steer|stop) ?([^:]*): (.*)/.exec(line) ?? [];
    if (!verb) return [];
    if (verb === "steer") return call("steer_work", { cause, work: idOf(target), text });
    if (verb === "stop") return call("stop_work", { cause, work: idOf(text) });
    const order = {
      ...(target && JSON.parse(decodeURIComponent(target))),
      cause,
      title: text,
      brief: `The brief of ${text}.`,
      intent: verb === "think" ? "think" : "execute",
    };
    return call("start_work", verb === "scratch" ? { ...order, repo: "none" } : order);
  };
  const answers = request.items.flatMap(({ id, text }) => {
    const acts = id.startsWith("evt_") ? text.split("\n").flatMap((line) => act(id, line)) : [];
    return acts.length > 0 ? acts : call("reply", { to: id, text: `Heard: ${text.split("\n")[0].slice(0, 200)}` });
  });
  return together(...answers);
}

/** "please" makes a request, and "bug" a candidate. */
export function keywordTriage({ items }) {
  const verdictOn = (text) => (/^please/i.test(text) ? "request" : /\bbug\b/i.test(text) ? "candidate" : "ignore");
  const verdicts = items.map(({ id, text }) => ({ event: id, verdict: verdictOn(text), reason: "by its words" }));
  return call("admit", { verdicts });
}

export const briefSummary = () => say("Much was said and done.");

export class ScriptedModel {
  requests = [];
  router = obedientRouter;
  triage = keywordTriage;
  summary = briefSummary;
  reviewer = review();
  /** May answer in place of the scripts, as a failing provider does. */
  intercept = () => undefined;
  #scripts = new Map();

  /** Behind the strict stand-in for this provider, or else behind a plain OpenAI-compatible server. */
  static async start(provider, options) {
    const model = new ScriptedModel();
    const answer = (request) => model.#answer(request);
    return Object.assign(model, await (provider ? serveProvider(provider, answer, options) : serveModel(answer)));
  }

  /** For the Worker or subagent with this task: a function of the request, or a list with one answer per step. */
  script(task, steps) {
    this.#scripts.set(task, steps);
  }

  requestsOf(task) {
    return this.requests.filter((request) => request.task === task || request.role === task);
  }

  /** The request in which the agent with this task, or the Router, first hears `text`. */
  hears(task, text) {
    return until(`${task} to hear "${text}"`, () => this.requestsOf(task).find(({ news }) => news.includes(text)));
  }

  /** Every tool result that the agent with this task has been given, in order. */
  resultsOf(task) {
    const { messages } = this.requestsOf(task).at(-1).chat;
    return messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  }

  async #answer(request) {
    const isShared = ["router", "triage", "summary", "watchdog", "reviewer"].includes(request.role);
    request.task = isShared ? undefined : /^Your task[^:]*: (.*)/m.exec(request.text)?.[1];
    this.requests.push(request);
    const intercepted = await this.intercept(request);
    if (intercepted) return intercepted;
    const script = isShared ? this[request.role] : this.#scripts.get(request.task);
    const step = Array.isArray(script) ? script[request.step] : script;
    return (typeof step === "function" ? await step(request) : step) ?? say("The script has ended.");
  }
}
