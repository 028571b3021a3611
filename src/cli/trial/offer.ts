import * as ask from "@clack/prompts";
import { homeOf } from "../../core/home.ts";
import { readSecrets } from "../../core/secrets-file.ts";
import { forTerminal } from "../../core/text.ts";
import { TRIAL_OFFER } from "../../core/trial.ts";
import { Client } from "../common/client.ts";
import { trial } from "./command.ts";

const LATER = "`drover doctor --trial` takes one tiny task through your model and the sandbox, whenever you like.";

/** For the end of set-up, once there is a model. It spends nothing without a yes, so with no terminal it only names the command. */
export async function offerTrial(): Promise<void> {
  if (!process.stdin.isTTY) return console.log(LATER);
  if ((await ask.confirm({ message: `Run a trial now? ${TRIAL_OFFER}` })) !== true) return ask.log.info(LATER);
  // Set-up has saved keys since this process read them.
  Object.assign(process.env, readSecrets(homeOf(process.env)));
  const { text, isBad } = await trial(new Client(process.env));
  console.log(forTerminal(text));
  if (isBad) process.exitCode = 1;
}
