// `drover sign-in`, to a mailbox, a calendar or a tool server.

import { createInterface } from "node:readline";
import { leaveGrant } from "../channels/accounts/grants.ts";
import { overLoopback, type SignInPrompt, signIn as signInToAccount } from "../channels/accounts/sign-in.ts";
import type { ToolLogin } from "../channels/tools/oauth/tool-login.ts";
import { Toolbox } from "../channels/tools/toolbox.ts";
import { readConfigFile } from "../core/config-file.ts";
import { Refusal } from "../core/errors.ts";
import { type Home, homeOf } from "../core/home.ts";
import { keepSecretsOf } from "../core/secrets.ts";
import { listed } from "../core/text.ts";

export async function signIn(name: string, print: (text: string) => void): Promise<void> {
  const flow = flowOf(name, process.env);
  const typing = createInterface({ input: process.stdin });
  const pasted = new Promise<string>((resolve) => typing.on("line", (line) => line.trim() && resolve(line)));
  const show = (url: string): void =>
    print(
      `Open this in a browser:\n\n${url}\n\nIf that is on another computer, paste here the address of the page that then fails to load.`,
    );
  await flow({ show, pasted }).finally(() => typing.close());
  print(`Signed in to ${name}.`);
}

function flowOf(name: string, env: NodeJS.ProcessEnv): (prompt: SignInPrompt) => Promise<void> {
  keepSecretsOf(env);
  const home = homeOf(env);
  const { config } = readConfigFile(home.config);
  const account = Object.hasOwn(config.accounts, name) ? config.accounts[name] : undefined;
  if (account) return (prompt) => signInToAccount(name, account, { env, home }, prompt);
  const { logins, servers } = new Toolbox(config, home, env);
  const login = logins.get(name) ?? [...logins.values()].find((each) => each.account === name);
  if (login) return (prompt) => signInToTools(name, login, home, prompt);
  if (servers.has(name))
    throw new Refusal("invalid", `${name} takes no sign-in, since it is a program or has a key under \`headers\`.`);
  const names = [...Object.keys(config.accounts), ...logins.keys()];
  const known = names.length > 0 ? ` There is ${listed(names)}.` : "";
  throw new Refusal(
    "not_found",
    `There is no "${name}" under \`accounts\` or \`mcpServers\` in ${home.config}.${known}`,
  );
}

async function signInToTools(name: string, login: ToolLogin, home: Home, prompt: SignInPrompt): Promise<void> {
  async function begin(origin: string, state: string) {
    const { url, attempt } = await login.begin(`${origin}/callback`, state);
    return { url, finish: (answer: URLSearchParams) => login.finish(attempt, answer) };
  }
  leaveGrant(home, login.account, await overLoopback(name, { port: login.port, begin }, prompt));
}
