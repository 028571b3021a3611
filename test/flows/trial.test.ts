import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { withoutInitdb } from "../support/blank-database.ts";
import { MODEL_KEY, SERVER_FLAGS } from "../support/drover.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { call, done, ScriptedModel, say, together, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const TITLE = "Set the port";
const NO_MODEL = { DROVER_MODEL: undefined, DROVER_MODEL_URL: undefined, DROVER_MODEL_KEY: undefined };

const portsIn = (text) => [...text.matchAll(/port\b[^\n]*? to (\d{4})/g)].map(([, port]) => port);

/** A Drover that is not started, whose model does the trial's task. `choose` picks the port from those it has heard. */
async function prepareTrial({ provider, ...options } = {}, choose = (ports) => ports.at(-1)) {
  const drover = await prepareDrover(options);
  drover.main = await withoutInitdb(drover.main, drover.folder);
  if (provider) {
    drover.model.close();
    drover.model = await ScriptedModel.start(provider);
    drover.configure({ providers: { [provider]: { url: drover.model.url } } });
  }
  const temporary = mkdtempSync(join(tmpdir(), "t-"));
  onTestFinished(() => rmSync(temporary, { recursive: true, force: true }));
  drover.model.router = ({ items, text: all }) =>
    together(
      ...items.map(({ id, text }) => {
        const [work] = /\bwrk_\w{6,}/.exec(all) ?? [];
        if (id.startsWith("rpt_")) return call("reply", { to: id, text: "Noted." });
        if (work) return call("steer_work", { cause: id, work, text });
        return call("start_work", { cause: id, title: TITLE, brief: text, intent: "execute", pipeline: "quick" });
      }),
    );
  drover.model.script(TITLE, ({ text }) =>
    together(write("settings.ini", `port = ${choose(portsIn(text))}\n`), done()),
  );
  const env = { TMPDIR: temporary };
  return {
    drover,
    env,
    async run(more) {
      const { code, stdout } = await drover.cli(["doctor", "--trial", "--json"], { ...env, ...more });
      const trial = JSON.parse(stdout);
      expect(code).toBe(trial.ok ? 0 : 1);
      return { ...trial, failed: trial.steps.find(({ state }) => state === "failed")?.name };
    },
    leftovers: () => [
      ...readdirSync(temporary).filter((name) => name !== "node-compile-cache"),
      ...readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && readProc(pid).includes(temporary)),
    ],
  };
}

function readProc(pid, file = "environ") {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

test("the trial passes each step on a strict provider, and uses neither the user's database nor their channels", async () => {
  const { drover, env, leftovers } = await prepareTrial({ provider: "anthropic", env: NO_MODEL });
  writeFileSync(
    join(drover.home, "secrets.env"),
    `ANTHROPIC_API_KEY=${MODEL_KEY}\nDROVER_SLACK_BOT_TOKEN=half-a-login\n`,
  );
  const before = readdirSync(drover.home);
  const { code, stdout } = await drover.cli(["doctor", "--trial"], {
    ...env,
    // This would keep a Drover from starting, as would Slack's one token.
    DROVER_DATABASE_URL: "no address",
  });
  expect([...stdout.matchAll(/^ok +(\w+)/gm)].map(([, step]) => step).join(" "), stdout).toBe(
    "model start router worker correction check sandbox branch",
  );
  expect(stdout).toMatch(/The trial passed\. It cost \$0\.\d+, .* [1-9]\d% of the input was cached/);
  expect(drover.model.refusals).toEqual([]);
  expect(code).toBe(0);
  expect(leftovers()).toEqual([]);
  expect(readdirSync(drover.home)).toEqual(before);
});

test.runIf(process.env.ALL_TESTS)(
  "a Worker that ignores the correction fails it, on the model that was saved in a running server",
  async () => {
    const { drover, run } = await prepareTrial({ env: NO_MODEL }, ([first]) => first);
    await drover.start();
    drover.model.summary = () => say("OK");
    await drover.api("POST", "/setup/model", { provider: "server", url: drover.model.url, key: MODEL_KEY });
    const { failed, failure } = await run();
    expect([failed, failure.cause]).toEqual(["correction", expect.stringContaining("does not set the port")]);
    expect([await drover.get("/work"), await drover.get("/conversation")]).toEqual([[], []]);
  },
);

test("a bad key is named in the provider's words, and the trace does not hold it", async () => {
  const { drover, run, leftovers } = await prepareTrial();
  drover.model.intercept = () => ({ status: 401, message: `Incorrect API key: ${MODEL_KEY}` });
  const { failed, failure, trace } = await run();
  expect([failed, failure.cause]).toEqual(["router", expect.stringContaining("Incorrect API key")]);
  const written = readFileSync(trace, "utf8");
  expect(JSON.parse(written).records.calls[0]).toMatchObject({ role: "router", outcome: "unavailable" });
  expect(written + failure.cause).not.toContain(MODEL_KEY);
  expect(leftovers()).toEqual([]);
});

test.runIf(process.env.ALL_TESTS)("with the sandbox off, only that step fails", async () => {
  const { run } = await prepareTrial({ config: { sandbox: { enabled: false } } });
  const { failed, failure } = await run();
  expect([failed, failure.remedy]).toEqual(["sandbox", expect.stringContaining("sandbox.enabled")]);
});

test.runIf(process.env.ALL_TESTS).each(["SIGINT", "SIGKILL"])(
  "%s during a command leaves no process and no folder",
  async (signal) => {
    const { drover, env, leftovers } = await prepareTrial();
    const command = `sleep 600.${process.pid}`;
    const isRunning = () =>
      readdirSync("/proc").some(
        (pid) => /^\d+$/.test(pid) && readProc(pid, "cmdline") === `${command.replace(" ", "\0")}\0`,
      );
    drover.model.script(TITLE, [call("bash", { command })]);
    const child = spawn(process.execPath, [...SERVER_FLAGS, drover.main, "doctor", "--trial"], {
      env: { ...drover.env, ...env },
    });
    onTestFinished(() => child.kill());
    await until("the command to run", isRunning);
    child.kill(signal);
    expect((await once(child, "exit"))[0]).not.toBe(0);
    if (signal === "SIGKILL") await until("it to clean up", () => leftovers().length === 0);
    expect([leftovers(), isRunning()]).toEqual([[], false]);
  },
);
