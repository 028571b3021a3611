// All outside tools. A Worker searches them, so that however many there are, its prompt holds none.

import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import stripJsonComments from "strip-json-comments";
import type { Config } from "../../core/config-file.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { keywordsOf } from "../../core/keywords.ts";
import { credentialsOf } from "../../core/mcp-credentials.ts";
import { isOwnSecret, keepSecret } from "../../core/secrets.ts";
import { clip, decodeText, lines, listed, oneLine, paragraphs } from "../../core/text.ts";
import { COMMANDS, type McpServerConfig, mcpFile } from "../../core/tool-config.ts";
import type { GrantSource } from "../accounts/grants.ts";
import { McpServer } from "./mcp-server.ts";
import { namedCommands } from "./named-commands.ts";
import { maySignIn } from "./oauth/target.ts";
import { type LoginParts, SignInNeeded, ToolLogin } from "./oauth/tool-login.ts";
import type { OutsideTool, ToolServer } from "./tool-server.ts";

const SHOWN_WHOLE = 5;
const NAMES_CHARACTERS = 2000;
/** A slow server goes on starting, and is there for the next search. */
const SEARCH_PATIENCE_MS = 10_000;

export class Toolbox {
  readonly servers: Map<string, ToolServer>;
  /** Of the servers that may ask for a sign-in. */
  readonly logins = new Map<string, ToolLogin>();
  readonly #openers = new Map<string, (parts?: LoginParts) => ToolServer>();

  /** Without `loginParts`, no server gets a token. */
  constructor(
    { mcpServers, commands, providers, accounts }: Config,
    home: Home,
    env: NodeJS.ProcessEnv,
    loginParts?: LoginParts,
  ) {
    const all = Object.entries({ ...readMcpFile(home.mcp), ...mcpServers });
    const wanted = all.filter(([, { enabled, disabled }]) => enabled && !disabled);
    for (const [name, config] of wanted) {
      const login = maySignIn(config) ? new ToolLogin(name, config, env, Object.hasOwn(accounts, name)) : undefined;
      if (login) this.logins.set(name, login);
      this.#openers.set(
        name,
        (parts) =>
          new McpServer(
            name,
            config,
            env,
            home.root,
            login && parts && ((url, request) => login.fetch(url, request, parts)),
          ),
      );
    }
    this.servers = new Map([...this.#openers].map(([name, open]) => [name, open(loginParts)]));

    const credentials = all.map(([, config]) => credentialsOf(config, env));
    const keys = Object.values(providers).flatMap(({ keyVariable }) => keyVariable ?? []);
    for (const value of [...credentials.flatMap(({ values }) => values), ...keys.map((name) => env[name])])
      keepSecret(value?.trim());
    const withheld = new Set([...keys, ...credentials.flatMap(({ variables }) => variables)]);
    const ownersEnv = Object.entries(env).filter(([name]) => !isOwnSecret(name) && !withheld.has(name));
    if (Object.keys(commands).length > 0)
      this.servers.set(COMMANDS, namedCommands(commands, Object.fromEntries(ownersEnv)));
  }

  async search(query: string, servers: string[]): Promise<string> {
    const listings = await Promise.all(servers.map((server) => this.#listingOf(server)));
    const wanted = keywordsOf(query);
    const tools = listings.flatMap(({ server, tools }) => tools.map((tool) => ({ server, ...tool })));
    const scoreOf = ({ name, description }: OutsideTool): number =>
      (name === query ? 100 : 0) +
      3 * keywordsOf(name.replace(/(?<=[a-z])(?=[A-Z])/g, " ")).intersection(wanted).size +
      keywordsOf(description).intersection(wanted).size;
    const best = tools
      .filter((tool) => scoreOf(tool) > 0 || tools.length <= SHOWN_WHOLE)
      .sort((a, b) => scoreOf(b) - scoreOf(a));
    return paragraphs(
      ...best
        .slice(0, SHOWN_WHOLE)
        .map(({ server, name, description, input, isReadOnly }) =>
          lines(
            `${name}, on ${server}${isReadOnly ? "" : " (takes the person's go)"}: ${clip(oneLine(description), 600)}`,
            `Its input: ${clip(JSON.stringify(input), 1500)}`,
          ),
        ),
      ...listings.map(
        ({ server, tools, problem }) =>
          problem ?? clip(`All on ${server}: ${tools.map(({ name }) => name).join(", ")}`, NAMES_CHARACTERS),
      ),
    );
  }

  async find(server: string, name: string): Promise<OutsideTool> {
    const found = this.serverNamed(server);
    const tools = await found.list().catch((error: unknown) => {
      // Its error may quote it, and nothing has tainted the work yet.
      if (found.isSource || error instanceof SignInNeeded) throw error;
      throw new Refusal("unavailable", `The tool server ${server} failed. The owner sees why with \`drover doctor\`.`);
    });
    const tool = tools.find((each) => each.name === name);
    if (tool) return tool;
    throw new Refusal("not_found", `${server} has no tool "${clip(name, 100)}". Look with \`find_tools\`.`);
  }

  serverNamed(name: string): ToolServer {
    const server = this.servers.get(name);
    if (server) return server;
    throw new Refusal(
      "not_found",
      `There is no server "${clip(name, 100)}". There is ${listed([...this.servers.keys()])}.`,
    );
  }

  /** Counts its tools, over a connection of its own. The owner is looking, so they get no notice of what it finds. */
  async trial(name: string, grants: GrantSource): Promise<number> {
    const server = this.#openers.get(name)?.({ grants }) ?? this.serverNamed(name);
    return (await server.list().finally(() => server.close())).length;
  }

  async stop(): Promise<void> {
    const closed = Promise.allSettled([...this.servers.values()].map((server) => server.close()));
    await Promise.race([closed, sleep(3000, undefined, { ref: false })]);
  }

  #listingOf(server: string): Promise<{ server: string; tools: OutsideTool[]; problem?: string }> {
    const late = { server, tools: [], problem: `The tool server ${server} has not answered yet.` };
    const listing = this.serverNamed(server)
      .list()
      .then(
        (tools) => ({ server, tools }),
        (error: unknown) => ({ server, tools: [], problem: messageOf(error) }),
      );
    return Promise.race([listing, sleep(SEARCH_PATIENCE_MS, late, { ref: false })]);
  }
}

/** So that `3.10` does not become 3.1. */
function asTyped(_: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === "number" ? (context?.source ?? value) : value;
}

/** Editors allow comments and trailing commas in it. */
function readMcpFile(file: string): Record<string, McpServerConfig> {
  const saved = existsSync(file) ? decodeText(readFileSync(file)).replaceAll("\u00A0", " ").trim() : "";
  let json: unknown;
  try {
    json = JSON.parse(stripJsonComments(saved, { trailingCommas: true }).trim() || "{}", asTyped);
  } catch (error) {
    throw new Refusal(
      "invalid",
      `${file} is not JSON (${messageOf(error).replace(/,? *(\.\.\.)?".*/s, "")}). Copy it again.`,
    );
  }
  const { data, error } = mcpFile.safeParse(json);
  const isMisplaced = data && Object.keys(data).length === 0 && /"(command|url)"/.test(JSON.stringify(json));
  if (isMisplaced) throw new Refusal("invalid", `${file}: its servers must stand under "mcpServers".`);
  if (data) return data;
  throw new Refusal("invalid", `${file}: ${error.issues[0]?.path.join(".") || "it"} ${error.issues[0]?.message}.`);
}
