// What a commit looks like: pictures of its server's pages, or the output of a command.

import { z } from "zod";
import { explain, Refusal } from "../../core/errors.ts";
import { MOST_PICTURES, PICTURE_BYTES, type Showing, stepsOf } from "../../core/showing.ts";
import { clip, clipMiddle, parseOrNothing } from "../../core/text.ts";
import { type Run, runCommand, runScript } from "../sandbox/command.ts";
import { bytes, text, texts } from "../shapes/values.ts";
import type { Assignment } from "../workspace/assignment.ts";
import { onCommit, startServer } from "./starting.ts";

const SECONDS = { command: 120, browser: 300 };
const OUTPUT_CHARACTERS = 20_000;
const NO_BROWSER = "Its host has no Chromium that runs in a sandbox. Install one there, and start Drover again.";

/**
 * For the browser's driver, which takes a function as text. A step may fail only because the base lacks what it acts on,
 * so the others are still taken.
 */
const FOLLOW = `async (page, origin, steps) => {
  const seen = { pictures: [] };
  page.setDefaultTimeout(10000);
  // A page may go on fetching for ever.
  const settle = () => page.waitForLoadState("networkidle", { timeout: 5000 }).catch(() => {});
  const first = (selector) => page.locator(selector).first();
  const acts = {
    goto: (path) => page.goto(origin + path, { timeout: 60000 }).then(settle),
    click: (selector) => first(selector).click(),
    hover: (selector) => first(selector).hover(),
    wait: (selector) => first(selector).waitFor({ timeout: 30000 }),
    fill: (selector, text) => first(selector).fill(text),
    select: (selector, text) => first(selector).selectOption(text),
    press: (key) => page.keyboard.press(key),
    resize: (width, height) => page.setViewportSize({ width: Number(width), height: Number(height) }),
  };
  for (const step of steps) {
    const [verb, ...words] = step;
    if (verb === "screenshot") {
      await settle();
      await page.waitForTimeout(300);
      seen.pictures.push((await page.screenshot({ animations: "disabled", timeout: 30000 })).toString("base64"));
    } else await acts[verb](...words).catch(({ message }) => (seen.failed ??= { step, message }));
  }
  return seen;
}`;

const followed = z.object({
  pictures: z.array(bytes).max(MOST_PICTURES),
  failed: z.object({ step: texts, message: text }).optional(),
});

export interface Sight {
  contents: Uint8Array[];
  problem?: string;
}

export async function capture(assignment: Assignment, commit: string, how: Showing): Promise<Sight> {
  const { command, port } = how;
  if (port !== undefined && !assignment.workspace.site.hasBrowser) return { contents: [], problem: NO_BROWSER };
  return onCommit(assignment, commit, async (run) => {
    if (port === undefined) return takeOutput(run, command);
    await startServer(run, { command, port });
    return takePictures(run, `http://localhost:${port}`, stepsOf(how));
  }).catch((error: unknown) => ({ contents: [], problem: explain(error) }));
}

/** It may fail, since an error's wording can be the very change. */
async function takeOutput(run: Run, command: string): Promise<Sight> {
  const { text: output, isKilled } = await runCommand(run, command, SECONDS.command);
  const contents = [Buffer.from(clipMiddle(output, OUTPUT_CHARACTERS))];
  return { contents, problem: isKilled ? "The command was killed before it ended." : undefined };
}

async function takePictures(run: Run, origin: string, steps: string[][]): Promise<Sight> {
  const opened = await runCommand(run, "playwright-cli open", SECONDS.browser);
  if (!opened.ok) throw new Refusal("unavailable", `The browser did not start: ${clipMiddle(opened.text, 1000)}`);
  const output = await runScript(run, {
    script: 'playwright-cli --raw run-code "$1"',
    args: [`(page) => (${FOLLOW})(page, ...${JSON.stringify([origin, steps])})`],
    maxBytes: 2 * MOST_PICTURES * PICTURE_BYTES,
  }).catch((error: unknown) => {
    throw new Refusal("unavailable", `The browser failed. ${explain(error)}`);
  });
  const { data } = followed.safeParse(parseOrNothing(String(output)));
  if (!data) throw new Refusal("unavailable", `The browser failed. ${clip(String(output), 300)}`);
  const { pictures, failed } = data;
  if (pictures.some(({ length }) => length > PICTURE_BYTES))
    throw new Refusal("too_large", `A picture is over ${PICTURE_BYTES / 1e6} MB. A \`resize\` step makes it smaller.`);
  const problem = failed && `The step ${JSON.stringify(failed.step)} failed: ${failed.message.split("\n")[0]}`;
  return { contents: pictures, problem };
}
