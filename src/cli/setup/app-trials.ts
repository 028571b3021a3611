// What `drover doctor` can try with the GitHub App that was created in the console.

import { appAtRest } from "../../channels/github-app.ts";
import { platformsIn } from "../../channels/registry.ts";
import { Vault } from "../../store/vault.ts";
import type { Client } from "../common/client.ts";
import type { Settings } from "./trials.ts";

/** A running server hands out no key, so then only the App's site is known. The environment's login comes first. */
export async function withSavedApp(given: Settings, sealed: Map<string, string>, running?: Client): Promise<Settings> {
  const { file, home, env } = given;
  if (platformsIn(env).includes("github")) return given;
  if (running) {
    const { app, url } = await running.api("GET /github-app");
    return { ...given, siteOfServersApp: app && url };
  }
  const app = appAtRest(new Vault(home, env), sealed);
  if (!app) return given;
  const channels = { ...file.config.channels, github: { ...file.config.channels.github, url: app.webUrl } };
  return { home, env: { ...env, ...app.variables }, file: { ...file, config: { ...file.config, channels } } };
}
