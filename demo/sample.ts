import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Drover } from "../test/support/drover.ts";
import { rehearse } from "./script.ts";

const SAMPLE = join(import.meta.dirname, "sample");

/** A Drover on the sample repository, with the scripted model. It is not started yet. */
export async function prepareDemo() {
  const files = globSync("**/*.*", { cwd: SAMPLE }).map((name) => [name, readFileSync(join(SAMPLE, name))]);
  const drover = await Drover.prepare({}, { files: Object.fromEntries(files), repo: { check: "node --test" } });
  rehearse(drover.model);
  return drover;
}
