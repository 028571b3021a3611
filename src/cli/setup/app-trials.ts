// What `drover doctor` can try with logins that are not in its shell: a running server's, and the console's GitHub App.

import { appAtRest } from "../../channels/github-app.ts";
import { platformsIn, variablesOf } from "../../channels/registry.ts";
import type { Status } from "../../core/api/shapes.ts";
import { PLATFORM_NAMES } from "../../core/platforms.ts";
import { Vault } from "../../store/vault.ts";
import type { Settings } from "./trials.ts";

/** A running server hands out no login, so a platform that only it can sign in to is not tried. */
export function besideServer(given: Settings, { channels }: Status): Settings {
  const has = (variable: string): boolean => Boolean(given.env[variable]?.trim());
  const hasLogin = (name: string): boolean =>
    variablesOf(name).needed.every(has) || (name === "github" && has("DROVER_GITHUB_APP_KEY"));
  const serversOwn = PLATFORM_NAMES.filter((name) => channels.some((each) => each.name === name) && !hasLogin(name));
  const ofThose = serversOwn.flatMap((name) => Object.values(variablesOf(name)).flat());
  const env = Object.fromEntries(Object.entries(given.env).filter(([variable]) => !ofThose.includes(variable)));
  return { ...given, env, serversOwn };
}

/** The environment's login comes first. */
export function withSavedApp(given: Settings, sealed: Map<string, string>): Settings {
  const { file, home, env } = given;
  if (platformsIn(env).includes("github")) return given;
  const app = appAtRest(new Vault(home, env), sealed);
  if (!app) return given;
  const channels = { ...file.config.channels, github: { ...file.config.channels.github, url: app.webUrl } };
  return { home, env: { ...env, ...app.variables }, file: { ...file, config: { ...file.config, channels } } };
}
