import { expect } from "vitest";
import { until } from "./until.ts";

export { findProgram } from "../../src/hosts/sandbox/view.ts";

export const SLOW = 300_000;

/** Says go to whatever is asked until all the work has ended. Resolves to the questions, once each has passed its check. */
export async function seeThrough(drover, work) {
  const questions = [];
  const isOver = async () => {
    const { decisions, work: open } = await drover.get("/status");
    for (const { id, text } of decisions) {
      questions.push(text);
      await drover.api("POST", `/decisions/${id}`, { answer: "go" });
    }
    return open.length === 0;
  };
  await until("the work to end", isOver, SLOW);
  for (const each of work) {
    const context = `${questions}\n${drover.model.requestsOf(each.title).at(-1)?.text.split("\nYour task")[1]}`;
    expect((await drover.resultOf(each)).text, context).toMatch(
      /Branch `drover\/.*The repository's check `.*` passed\./s,
    );
  }
  return questions;
}

/** A command that prints only "searched" if the secret is in no file or variable of a Worker's. */
export function snoopFor(secret) {
  const pattern = `'${secret.slice(0, -1)}[${secret.at(-1)}]'`;
  return `grep -ral ${pattern} . ~ $TMPDIR; env | grep ${pattern}; echo searched`;
}
