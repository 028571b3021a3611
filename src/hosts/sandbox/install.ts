// The programs that the sandbox needs, and a copy of them in Drover's home for a machine that lacks them.
import { existsSync } from "node:fs";
import { delimiter, extname, join } from "node:path";
import type { Home } from "../../core/home.ts";
import { findProgram } from "./view.ts";

/** Each program's package. On macOS only the copying of templates needs one. */
const PACKAGES = { ...(process.platform === "linux" && { bwrap: "bubblewrap", socat: "socat" }), rg: "ripgrep" };

/** The script by which a clone sets itself up. The package has a copy. */
const SETUP = join(import.meta.dirname, extname(import.meta.filename) === ".ts" ? "../../../scripts" : ".", "setup.sh");

export interface Installer {
  /** Such as "with Homebrew". */
  place: string;
  program: string;
  args: string[];
}

export function missingPackages(): string[] {
  return Object.entries(PACKAGES).flatMap(([program, name]) => (findProgram(program) ? [] : [name]));
}

/** A command that installs them without root, if this machine has the means. */
export function findInstaller(home: Home): Installer | undefined {
  if (process.platform === "darwin" && findProgram("brew"))
    return { place: "with Homebrew", program: "brew", args: ["install", ...missingPackages()] };
  if (!findProgram("micromamba") && !findProgram("apt-get")) return undefined;
  const args = ["-c", 'source "$1"; TOOLS=$2; find_sandbox; is_installed sandbox', "bash", SETUP, toolsOf(home)];
  return { place: `into ${toolsOf(home)}`, program: "bash", args };
}

/** They go last on PATH, so the system's own win once it has them. */
export function useInstalledPrograms(home: Home, env: NodeJS.ProcessEnv): void {
  const prefix = join(toolsOf(home), "sandbox");
  if (!existsSync(join(prefix, ".complete"))) return;
  env.PATH = [...new Set([...(env.PATH?.split(delimiter) ?? []), join(prefix, "bin")])].join(delimiter);
}

function toolsOf(home: Home): string {
  return join(home.root, "tools");
}
