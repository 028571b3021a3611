// Trying the sandbox, and installing what it lacks.

import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readConfigFile } from "../../core/config-file.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { type Home, homeOf } from "../../core/home.ts";
import { type Installer, useInstalledPrograms } from "../../hosts/sandbox/install.ts";
import { SandboxRuntime } from "../../hosts/sandbox/runtime.ts";
import { runProgram } from "../../hosts/system/program.ts";

/** In a home of its own, since a running server's sockets are in the real one. */
export async function trySandbox(home: Home, enabled: boolean): Promise<string> {
  mkdirSync(home.root, { recursive: true, mode: 0o700 });
  const scratch = homeOf({ DROVER_HOME: mkdtempSync(join(home.root, "trial-")) });
  const runtime = new SandboxRuntime({ enabled, home: scratch, hidden: [home.root] });
  await runtime.problem;
  await runtime.close();
  rmSync(scratch.root, { recursive: true });
  const [problem] = runtime.problems();
  if (problem) throw new Refusal("unavailable", enabled ? problem : `${problem} Take out \`sandbox.enabled\`.`);
  return "A command ran in it.";
}

export function wantsSandbox(home: Home): boolean {
  return readConfigFile(home.config).config.sandbox.enabled;
}

/** With its remedy. A sandbox that the owner has turned off has none. */
export async function problemWithSandbox(home: Home): Promise<string | undefined> {
  return wantsSandbox(home) ? trySandbox(home, true).then(() => undefined, messageOf) : undefined;
}

export async function installPrograms(home: Home, { program, args, place }: Installer): Promise<string> {
  mkdirSync(home.root, { recursive: true, mode: 0o700 });
  await runProgram(program, args);
  useInstalledPrograms(home, process.env);
  return `Installed ${place}.`;
}
