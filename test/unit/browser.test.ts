import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeBrowserCommands } from "../../src/hosts/browser/commands.ts";
import { writeFiles } from "../support/repo.ts";
import { temporaryFolder } from "../support/temporary.ts";

/** Its home also holds its programs. */
function machine(files) {
  const home = temporaryFolder();
  mkdirSync(join(home, "bin"));
  writeFiles(home, files);
  vi.stubEnv("HOME", home);
  onTestFinished(() => vi.unstubAllEnvs());
  const find = (name) => [join(home, "bin", name)].find(existsSync);
  return { home, browserOn: (system) => writeBrowserCommands(join(home, "commands"), system, find) };
}

test("the full browser is offered only where it can run, and a snap's launcher never", () => {
  const chrome = machine({ "bin/google-chrome": "", "bin/perl": "" });
  expect(readdirSync(chrome.browserOn("linux").commands)).toEqual(["chromium", "google-chrome", "playwright-cli"]);
  expect(chrome.browserOn("darwin")).toBeUndefined();
  expect(machine({ "bin/chromium": "" }).browserOn("linux")).toBeUndefined();
  expect(machine({ "bin/chromium": "" }).browserOn("none")).toBeDefined();

  const ubuntu = machine({ "bin/chromium-browser": 'exec /snap/bin/chromium "$@"', "bin/snap": "", "bin/perl": "" });
  symlinkSync("snap", join(ubuntu.home, "bin/chromium"));
  const commands = ubuntu.browserOn("linux")?.commands;
  expect(commands ? readFileSync(join(commands, "chromium"), "utf8") : "").not.toContain(join(ubuntu.home, "bin"));
});

test("the newest shell that Playwright has downloaded is taken, and only its folder is shown", () => {
  const folder = (revision) => `Library/Caches/ms-playwright/chromium_headless_shell-${revision}/mac-arm64`;
  const shells = [999, 1200].map((revision) => [`${folder(revision)}/chrome-headless-shell`, ""]);
  const { home, browserOn } = machine(Object.fromEntries(shells));
  const { readable, variables } = browserOn("darwin");
  expect(readable.filter((path) => path.startsWith(home))).toEqual([join(home, folder(1200))]);
  expect(readFileSync(variables.CHROME_BIN, "utf8")).toContain(folder(1200));
});

test("the port that stands for the driver's socket answers only to its key", async () => {
  const folder = temporaryFolder();
  const path = join(folder, "daemon.sock");
  const script = `net.createServer((socket) => socket.end("hello")).listen("${path}", () => console.log("up"))`;
  const preload = join(import.meta.dirname, "../../src/hosts/browser/loopback.ts");
  const options = { env: { PWTEST_SOCKETS_DIR: folder }, reject: false };
  const daemon = execa(process.execPath, ["--import", preload, "-e", script], options);
  onTestFinished(() => void daemon.kill());
  await once(daemon.stdout, "data");
  const [port, key] = readFileSync(path, "utf8").split(" ");
  const answerTo = async (text) => (await connect(Number(port), "127.0.0.1").end(text).toArray()).join("");
  expect([await answerTo("0".repeat(32)), await answerTo("short"), await answerTo(key)]).toEqual(["", "", "hello"]);
});
