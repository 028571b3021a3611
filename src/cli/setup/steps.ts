// The three things that `drover init` sets up, from answers however they were given.

import { variablesOf } from "../../channels/registry.ts";
import { readConfigFile } from "../../core/config-file.ts";
import { url as address } from "../../core/config-values.ts";
import { Refusal } from "../../core/errors.ts";
import { type Home, resolvePath } from "../../core/home.ts";
import { isCloneUrl, nameFrom } from "../../core/repos.ts";
import { lines, listed } from "../../core/text.ts";
import type { RepoFlags } from "../../hosts/declared-repos.ts";
import { locateRepository } from "../../hosts/git/repository.ts";
import { PROVIDERS } from "../../model/providers.ts";
import { type Change, tryAndSave } from "./draft.ts";
import { tryChannel, tryModels, tryRepos } from "./trials.ts";

const SERVER_KEY = "DROVER_MODEL_KEY";
/** They win over config.yaml. */
const OVERRIDES = ["DROVER_MODEL", "DROVER_MODEL_URL"];

/** `model` is `provider/name`, or just the provider, or with `url` just the name. With no `key`, the environment's is taken. */
export async function setUpModel(
  home: Home,
  { model = "", url, key }: { model?: string; url?: string; key?: string },
): Promise<string> {
  requireAddress(url);
  const [providerName = ""] = model.split("/");
  const provider = Object.hasOwn(PROVIDERS, providerName) ? PROVIDERS[providerName] : undefined;
  const names = url ? [SERVER_KEY] : (provider?.keyVariables ?? []);
  const given = key || names.map((name) => process.env[name]).find(Boolean);
  const keys: Change["keys"] = url
    ? [
        [["providers", "server", "url"], url],
        [["providers", "server", "keyVariable"], given && SERVER_KEY],
        [["models", "default"], `server/${model || "default"}`],
      ]
    : [[["models", "default"], provider && model === providerName ? `${model}/${provider.defaultModel}` : model]];
  const variables = names[0] && given ? { [names[0]]: given.trim() } : {};
  const { env } = process;
  const isSameChoice = (env.DROVER_MODEL ?? "") === model && (env.DROVER_MODEL_URL ?? "") === (url ?? "");
  const rivals = isSameChoice ? [] : OVERRIDES.filter((name) => env[name]);
  return lines(
    await tryAndSave(home, { keys, variables, unset: OVERRIDES }, tryModels),
    rivals.length > 0 &&
      `${listed(rivals)} would win over it. That is gone from secrets.env: unset it in your shell too, and restart a running Drover.`,
  );
}

export async function setUpRepo(home: Home, { repo, setup, check }: RepoFlags & { repo: string }): Promise<string> {
  const key = isCloneUrl(repo) ? "url" : "path";
  const location =
    key === "url"
      ? repo
      : await locateRepository(resolvePath(repo, process.cwd())).catch((error: Error) => {
          throw new Refusal("invalid", `The repository ${error.message}`);
        });
  const { repos } = readConfigFile(home.config).config;
  const isSame = (known?: string): boolean =>
    known !== undefined && location === (key === "url" ? known : resolvePath(known, home.root));
  let name = Object.keys(repos).find((each) => isSame(repos[each]?.[key]));
  for (let number = 1; name === undefined; number++) {
    const candidate = `${nameFrom(location)}${number > 1 ? `-${number}` : ""}`;
    if (!Object.hasOwn(repos, candidate) && candidate !== "none") name = candidate;
  }
  const keys = Object.entries({ [key]: location, setup, check }).map(([field, value]): Change["keys"][number] => [
    ["repos", name, field],
    value,
  ]);
  return tryAndSave(home, { keys }, tryRepos);
}

export function problemWithAddress(typed: string | undefined): string | undefined {
  return typed && !address.safeParse(typed).success ? "The address must start with http:// or https://." : undefined;
}

/** Otherwise the error would name a line of a config.yaml that was never saved. */
function requireAddress(url: string | undefined): void {
  const problem = problemWithAddress(url);
  if (problem) throw new Refusal("invalid", problem);
}

/** Credentials that are not given are the environment's. */
export function setUpChannel(
  home: Home,
  name: string,
  url: string | undefined,
  given: NodeJS.ProcessEnv = {},
): Promise<string> {
  requireAddress(url);
  const { needed, optional } = variablesOf(name);
  const variables = Object.fromEntries(
    [...needed, ...optional]
      .map((each) => [each, (given[each] ?? process.env[each])?.trim()])
      .filter(([, value]) => value),
  );
  if (Object.keys(variables).length === 0)
    throw new Refusal(
      "invalid",
      `For ${name}, set ${needed.join(" and ")}. docs/guides/team.md says where to get that.`,
    );
  return tryAndSave(home, { keys: [[["channels", name, "url"], url]], variables }, (settings) =>
    tryChannel(settings, name),
  );
}
