import { readConfigFile } from "../../core/config-file.ts";
import { Refusal } from "../../core/errors.ts";
import { type Home, homeOf } from "../../core/home.ts";
import { forTerminal } from "../../core/text.ts";
import type { RepoFlags } from "../../hosts/declared-repos.ts";
import { PROVIDERS } from "../../model/providers.ts";
import { problemWithSandbox } from "./sandbox.ts";
import { setUpChannel, setUpModel, setUpRepo } from "./steps.ts";

interface Flags extends RepoFlags {
  model?: string;
  modelUrl?: string;
  channel?: string[];
}

/** With any flag, or with no terminal, it asks nothing. */
export async function init(flags: Flags): Promise<void> {
  const home = homeOf(process.env);
  readConfigFile(home.config);
  if (Object.keys(flags).length === 0 && process.stdin.isTTY) await (await import("./interview.ts")).interview(home);
  else await setUpFrom(flags, home);
}

async function setUpFrom({ repo, setup, check, channel = [], ...flags }: Flags, home: Home): Promise<void> {
  const tell = (name: string, found: string): void => console.log(forTerminal(`${name}: ${found}`));
  if (repo === undefined && (setup ?? check))
    throw new Refusal("invalid", "--setup and --check are for the repository in --repo. Add --repo PATH.");
  const isNamed = Boolean(flags.model ?? flags.modelUrl);
  const isSet = readConfigFile(home.config).config.models.default !== undefined;
  const model = isNamed
    ? { model: flags.model, url: flags.modelUrl }
    : isSet
      ? undefined
      : modelOfEnvironment(process.env);
  if (!model && !isSet && repo === undefined && channel.length === 0)
    throw new Refusal(
      "invalid",
      "There is no terminal to ask in. Give --model, --repo or --channel: see `drover init --help`.",
    );

  if (model) tell("model", await setUpModel(home, model));
  for (const typed of channel) {
    const [name = "", url] = typed.split(/=(.*)/);
    tell(name, await setUpChannel(home, name.toLowerCase(), url));
  }
  if (repo !== undefined) tell("repositories", await setUpRepo(home, { repo, setup, check }));
  const problem = await problemWithSandbox(home);
  if (problem) tell("sandbox", problem);
  console.log(`The settings are in ${home.config}. Run \`drover start\`, or \`drover service install\`.`);
}

function modelOfEnvironment(env: NodeJS.ProcessEnv): { model?: string; url?: string } | undefined {
  const withKey = Object.keys(PROVIDERS).find((name) => PROVIDERS[name]?.keyVariables.some((each) => env[each]));
  const [model, url] = [env.DROVER_MODEL || (env.DROVER_MODEL_URL ? undefined : withKey), env.DROVER_MODEL_URL];
  return model || url ? { model, url } : undefined;
}
