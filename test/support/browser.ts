import { chromium } from "playwright-core";
import { findProgram } from "../../src/hosts/sandbox/view.ts";

// The first takes half the processor time of the others.
const BROWSERS = ["chromium-headless-shell", "chromium", "google-chrome"];
export const WIDE = { width: 1280, height: 800 };
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? BROWSERS.map(findProgram).find(Boolean);
  if (!executablePath) throw new Error("Install chromium or google-chrome, or set CHROMIUM to its path.");
  return chromium.launch({ executablePath, args: QUIET });
}

/** A page that has been signed in with a fresh link. `page.mishaps` gathers its errors, dialogs and requests to other hosts. */
export async function openConsole(browser, drover, { person, link, ...options } = {}) {
  // With no graphics card, an endless animation keeps a processor busy.
  const usual = { viewport: WIDE, reducedMotion: "reduce" };
  const page = await (await browser.newContext({ ...usual, ...options })).newPage();
  page.mishaps = [];
  page.on("pageerror", (error) => page.mishaps.push(error.message));
  page.on("dialog", (dialog) => page.mishaps.push(dialog.message()));
  page.on(
    "console",
    (message) => message.text().includes("Content Security Policy") && page.mishaps.push(message.text()),
  );
  page.on("request", (request) => new URL(request.url()).hostname !== "127.0.0.1" && page.mishaps.push(request.url()));
  await page.goto(link ?? (await drover.api("POST", "/sign-in-links", { person })).body.url);
  await page.getByRole("main").waitFor();
  return page;
}
