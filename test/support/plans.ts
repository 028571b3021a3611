// Plans whose Planner and Workers follow scripts.
import { maker } from "./landing.ts";

/** `current` returns the Drover of the test that is running. */
export function planning(current) {
  /** Its Worker adds a file of its name, unless it has a script. */
  function task(key, more = {}, script = maker(`echo ${key} > ${key}.txt`)) {
    current().model.script(key, script);
    return { key, title: key, brief: `Make ${key}.`, ...more };
  }

  async function propose(title, steps, order = {}) {
    const plan = await current().ask(title, steps, { pipeline: "plan", ...order });
    await current().reaches(plan, "preview");
    return plan;
  }

  async function start(title, steps, order) {
    const plan = await propose(title, steps, order);
    await current().converse(`go ${plan.number}`);
    return plan;
  }

  const tasksOf = async ({ id }) =>
    Object.fromEntries((await current().get(`/work/${id}`)).tasks.map((each) => [each.title, each]));
  const summaryOf = ({ id }, text = "") =>
    current().notice((notice) => notice.work === id && notice.works && notice.text.includes(text));
  return { task, propose, start, tasksOf, summaryOf };
}
