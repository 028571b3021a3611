import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { readConfigFile } from "../../src/core/config-file.ts";

export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "drover-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function configFileOf(content) {
  const file = join(temporaryFolder(), "config.yaml");
  writeFileSync(file, content);
  return readConfigFile(file);
}
