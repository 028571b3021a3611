import { afterAll, beforeAll, beforeEach, inject, onTestFinished } from "vitest";
import { Drover } from "./drover.ts";
import { briefSummary, keywordTriage, obedientRouter } from "./scripted-model.ts";

/** A Drover that is not started yet, and is disposed of after this test. */
export async function prepareDrover(options) {
  const drover = await Drover.prepare(inject("backend"), options);
  onTestFinished(() => drover.dispose());
  return drover;
}

export async function startDrover(options) {
  return (await prepareDrover(options)).start();
}

/** One Drover for all the tests of a file. Each finds no open work, an idle Router and a model that has seen nothing. */
export function shareDrover(options, use) {
  let drover;
  beforeAll(async () => {
    drover = await Drover.prepare(inject("backend"), options);
    await use(drover);
    await drover.start();
  });
  beforeEach(async () => {
    Object.assign(drover.model, {
      router: obedientRouter,
      triage: keywordTriage,
      summary: briefSummary,
      intercept: () => undefined,
    });
    // A later test's "resume" must not take up this one's messages.
    if ((await drover.api("POST", "/stop")).body.kept > 0) await drover.api("DELETE", "/resume");
    await drover.settles();
    drover.model.requests = [];
  });
  afterAll(() => drover.dispose());
}
