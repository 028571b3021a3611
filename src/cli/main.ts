#!/usr/bin/env node
import { enableCompileCache } from "node:module";
import { Refusal } from "../core/errors.ts";
import { homeOf } from "../core/home.ts";
import { keepSecretsOf, redact } from "../core/secrets.ts";
import { readSecrets } from "../core/secrets-file.ts";
import { forTerminal } from "../core/text.ts";
import { useInstalledPrograms } from "../hosts/sandbox/install.ts";
import { drover } from "./commands.ts";
import { showProgress } from "./common/progress.ts";

// The server and the chat are loaded only when asked for, and then from this cache.
enableCompileCache();

drover.hook("preAction", async () => {
  const { env } = process;
  for (const [name, value] of Object.entries(readSecrets(homeOf(env)))) env[name] ||= value;
  keepSecretsOf(env);
  useInstalledPrograms(homeOf(env), env);
  await (await import("../core/proxy.ts")).useProxyOf(env);
});

// A reader such as `head` may leave before the end.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? undefined : 1));

try {
  await drover.parseAsync();
} catch (error) {
  showProgress("");
  const complaint = error instanceof Refusal ? `drover: ${error.message}` : String((error as Error).stack);
  console.error(forTerminal(redact(complaint)));
  process.exit(1);
}
