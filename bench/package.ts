// What somebody meets who installs the package.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installPackage } from "../test/support/package.ts";

const RUNS = 20;

export async function packageMeasures() {
  const scratch = mkdtempSync(join(tmpdir(), "drover-package-"));
  try {
    const { main, megabytes } = await installPackage("npm pack's file", scratch);
    const helpTimes = Array.from({ length: RUNS }, () => {
      const startedAt = performance.now();
      execFileSync(process.execPath, [main, "--help"], { env: { PATH: process.env.PATH, HOME: scratch } });
      return performance.now() - startedAt;
    });
    return { megabytes, helpTimes };
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
