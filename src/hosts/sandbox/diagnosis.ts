// Looks at the machine to find out why a sandbox did not start.
import { existsSync, realpathSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { messageOf } from "../../core/errors.ts";
import { orNothing, runProgram } from "../system/program.ts";
import { missingPackages } from "./install.ts";
import { remedyFor, STOCK_PROFILE } from "./remedy.ts";
import { findProgram } from "./view.ts";

const INSTALL_COMMANDS = {
  "apt-get": "sudo apt-get install",
  dnf: "sudo dnf install",
  pacman: "sudo pacman -S",
  zypper: "sudo zypper install",
  apk: "sudo apk add",
  brew: "brew install",
};
const NAMESPACE_SETTINGS = { "kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15_000 };
const RESTRICTION = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const PROBE = ["--unshare-user", "--unshare-net", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "true"];
const LARGEST_SCRIPT_BYTES = 8192;

/** The cause and the remedy. */
export async function diagnose(error: unknown): Promise<string> {
  const bwrap = process.platform === "linux" ? findProgram("bwrap") : undefined;
  // When bwrap fails, the library says only that its bridge did not start.
  const refusal = bwrap && (await runProgram(bwrap, PROBE, { timeoutSeconds: 20 }).then(() => undefined, messageOf));
  const missing = missingPackages();
  const cause = (missing.length === 0 && refusal) || messageOf(error);
  const remedy = remedyFor({
    platform: process.platform,
    missingPackages: missing,
    installCommand: Object.entries(INSTALL_COMMANDS).find(([program]) => findProgram(program))?.[1],
    bwrap: bwrap && (await programBehind(bwrap)),
    isRefused: Boolean(refusal) || /^(bwrap|apply-seccomp):.*(not permitted|permission denied)/im.test(cause),
    neededSetting: await neededSetting(),
    // Some kernels let only root read it.
    isRestricted: existsSync(RESTRICTION) && (await contentOf(RESTRICTION)) !== "0",
    hasStockProfile:
      existsSync(`/etc/apparmor.d/${STOCK_PROFILE}`) && !existsSync(`/etc/apparmor.d/disable/${STOCK_PROFILE}`),
    isContainer: ["/.dockerenv", "/run/.containerenv"].some(existsSync) || "KUBERNETES_SERVICE_HOST" in process.env,
  });
  return `No sandbox is available (${cause}), so Drover runs no commands. ${remedy}`;
}

/** A package that scripts/setup.sh has unpacked is on PATH as a script which starts the real program. */
export async function programBehind(path: string): Promise<string> {
  const script = statSync(path).size <= LARGEST_SCRIPT_BYTES ? await contentOf(path) : undefined;
  const [, program = path] = /\bexec "(\/[^"]+)" "\$@"/.exec(script ?? "") ?? [];
  return realpathSync(existsSync(program) ? program : path);
}

async function neededSetting(): Promise<string | undefined> {
  for (const [name, value] of Object.entries(NAMESPACE_SETTINGS))
    if ((await contentOf(`/proc/sys/${name.replace(".", "/")}`)) === "0") return `${name}=${value}`;
  return undefined;
}

async function contentOf(file: string): Promise<string | undefined> {
  return (await orNothing(readFile(file, "utf8")))?.trim();
}
