// `drover init` in a terminal.

import * as ask from "@clack/prompts";
import { variablesOf } from "../../channels/registry.ts";
import { readConfigFile } from "../../core/config-file.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { FORGE_NAMES } from "../../core/forge.ts";
import type { Home } from "../../core/home.ts";
import { PLATFORM_NAMES } from "../../core/platforms.ts";
import { forTerminal, listed } from "../../core/text.ts";
import { locateRepository } from "../../hosts/git/repository.ts";
import { findInstaller, missingPackages } from "../../hosts/sandbox/install.ts";
import { PROVIDERS } from "../../model/providers.ts";
import { offerTrial } from "../trial/offer.ts";
import { installPrograms, problemWithSandbox, wantsSandbox } from "./sandbox.ts";
import { problemWithAddress, setUpChannel, setUpModel, setUpRepo } from "./steps.ts";

/** It has asked its questions, and is ready to try the answers. */
type Trial = () => Promise<string>;

/** What a second try starts from. */
interface Earlier {
  provider?: string;
  url?: string;
  model?: string;
}

export async function interview(home: Home): Promise<void> {
  ask.intro(`Drover, in ${home.root}`);
  const hasModel = await untilItWorks((earlier) => askForModel(home, earlier));
  await untilItWorks(() => askForRepo(home));
  const options = PLATFORM_NAMES.map((value) => ({ value }));
  const message =
    "Where does your team talk? Space picks, and Enter goes on. Email and calendars are in docs/guides/email.md.";
  const channels = await answerTo(ask.multiselect({ message, options, required: false }));
  const connected: boolean[] = [];
  for (const name of channels) connected.push(await untilItWorks((earlier) => askForChannel(home, name, earlier)));
  await untilItWorks(() => askToInstall(home));
  const problem = await problemWithSandbox(home);
  // With no frame around it, so that its commands can be copied.
  if (problem) console.log(`\n${forTerminal(problem)}\n`);
  if (!hasModel) ask.log.warn("No model was set up. Run `drover init` again, or connect one in the console.");
  else if (!problem) await offerTrial();
  const linking = connected.includes(true) ? " Then `drover link` tells it which account is yours." : "";
  ask.outro(`Run \`drover start\`, or \`drover service install\` to keep it running.${linking}`);
}

/** Returns false if they gave up. */
async function untilItWorks(step: (earlier: Earlier) => Promise<Trial | undefined>): Promise<boolean> {
  const earlier: Earlier = {};
  for (let trial = await step(earlier); trial; trial = await step(earlier)) {
    const spinner = ask.spinner();
    spinner.start("Trying it");
    try {
      spinner.stop(forTerminal(await trial()));
      return true;
    } catch (error) {
      spinner.error(forTerminal(messageOf(error)));
    }
    if (!(await answerTo(ask.confirm({ message: "Try again?" })))) return false;
  }
  return true;
}

async function askForModel(home: Home, earlier: Earlier): Promise<Trial | undefined> {
  const current = readConfigFile(home.config).config.models.default;
  const options = [
    ...(current ? [{ value: "keep", label: `Keep ${current}` }] : []),
    ...Object.keys(PROVIDERS).map((value) => ({ value })),
    { value: "server", label: "any OpenAI-compatible server" },
  ];
  const name = await answerTo(ask.select({ message: "Whose model?", options, initialValue: earlier.provider }));
  if (name === "keep") return undefined;
  const provider = PROVIDERS[name];
  const usual = name === earlier.provider ? earlier : {};
  const url = provider ? undefined : await line("Its URL", usual.url ?? "http://127.0.0.1:8080/v1", problemWithAddress);
  const model = await line("The model's name", usual.model ?? provider?.defaultModel ?? "default");
  const key = await secret(
    provider ? "Its key" : "Its key, if it needs one",
    provider?.keyVariables[0] ?? "DROVER_MODEL_KEY",
  );
  Object.assign(earlier, { provider: name, url, model });
  return () => setUpModel(home, { model: provider ? `${name}/${model}` : model, url, key });
}

async function askForRepo(home: Home): Promise<Trial | undefined> {
  const here = await locateRepository(process.cwd()).catch(() => "none");
  const repo = await line("A repository to work on: its path or clone URL, or none", here);
  return repo === "none" ? undefined : () => setUpRepo(home, { repo });
}

async function askForChannel(home: Home, name: string, earlier: Earlier): Promise<Trial> {
  const isForge = FORGE_NAMES.some((forge) => forge === name);
  const url = isForge
    ? await line(`The address of ${name}`, earlier.url ?? `https://${name}.com`, problemWithAddress)
    : undefined;
  earlier.url = url;
  const given: NodeJS.ProcessEnv = {};
  for (const variable of variablesOf(name).needed)
    given[variable] = await secret(`For ${name}, as docs/guides/team.md describes`, variable);
  return () => setUpChannel(home, name, url, given);
}

async function askToInstall(home: Home): Promise<Trial | undefined> {
  const [missing, installer] = [missingPackages(), findInstaller(home)];
  if (missing.length === 0 || !installer || !wantsSandbox(home)) return undefined;
  const message = `The sandbox needs ${listed(missing)}. Install ${installer.place}? That takes no root.`;
  return (await answerTo(ask.confirm({ message }))) ? () => installPrograms(home, installer) : undefined;
}

async function line(
  message: string,
  usual: string,
  problemWith?: (typed?: string) => string | undefined,
): Promise<string> {
  const validate = (typed?: string): string | undefined => problemWith?.(typed?.trim());
  return (await answerTo(ask.text({ message, placeholder: usual, defaultValue: usual, validate }))).trim() || usual;
}

async function secret(what: string, variable: string): Promise<string | undefined> {
  const message = `${what} (${variable}${process.env[variable] ? "; Enter keeps the one that is set" : ""})`;
  return (await answerTo(ask.password({ message })))?.trim() || undefined;
}

async function answerTo<Answer>(question: Promise<Answer>): Promise<Exclude<Answer, symbol>> {
  const answer = await question;
  if (ask.isCancel(answer)) throw new Refusal("invalid", "Stopped. What had worked by then is saved.");
  return answer as Exclude<Answer, symbol>;
}
