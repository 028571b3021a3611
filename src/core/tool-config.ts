// The settings for what Workers can use beyond their own tools: MCP servers, named commands and other coding agents.

import { parse } from "shell-quote";
import { z } from "zod";
import { exactListOf, flag, listOf, named, section, text, verbatim } from "./config-values.ts";

/** The server under which Workers find the named commands. */
export const COMMANDS = "commands";
export const PLACEHOLDER = /\{([a-z_]\w*)\}/gi;
/** `${NAME}` or `${NAME:-default}`, also as editors write it. */
export const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;

const variables = named(verbatim);
const toolNames = listOf(text).unwrap().optional();

const PORT = "must be a port, such as 8765";
const oauthKeys = {
  issuer: text.optional().describe("The only authorization server to accept. It may have a private address"),
  clientId: text.optional().describe("For a server that registers no clients by itself"),
  clientSecret: text.optional().describe("The secret that belongs to `clientId`"),
  callbackPort: z.coerce
    .number(PORT)
    .int(PORT)
    .min(1, PORT)
    .max(65_535, PORT)
    .optional()
    .describe("The local port to which the browser returns during `drover sign-in`"),
  scopes: listOf(text).describe("By default, those that the server asks for"),
};

const mcpServerKeys = {
  type: z
    .enum(["stdio", "http", "streamable-http", "streamableHttp", "sse"], "must be stdio, http or sse")
    .optional()
    .describe("The transport. `sse` is the older HTTP transport"),
  command: text
    .optional()
    .describe("A program that speaks MCP on standard input and output. Give either this or `url`"),
  args: exactListOf(verbatim).describe("The program's arguments"),
  env: variables.describe("The program's environment variables"),
  cwd: text.optional().describe("The folder in which the program starts. The default is Drover's home"),
  url: text.optional().describe("The address of a server that speaks MCP over HTTP"),
  headers: variables.describe("HTTP headers to send to that address"),
  oauth: section(oauthKeys).optional().describe("Settings for a server that signs in by OAuth. They are rarely needed"),
  enabled: flag.default(true).describe("`false` turns the server off"),
  disabled: flag.default(false).describe("`true` turns the server off"),
  enabledTools: toolNames.describe("The only tools that Workers get"),
  disabledTools: listOf(text).describe("Tools that Workers do not get"),
  source: flag.default(false).describe("`true` trusts the server's results, so they do not taint a task"),
  readOnly: listOf(text).describe(
    "Further tools to treat as read-only, besides those that the server marks as read-only",
  ),
};

const hasOneWay = ({ command, url }: { command?: string; url?: string }): boolean => !command !== !url;
const NEEDS_ONE_WAY = "needs either a `command` or a `url`";

export const mcpServersConfig = named(section(mcpServerKeys).refine(hasOneWay, NEEDS_ONE_WAY));

/** As other programs save it, with keys of their own and other names for some of ours. */
const foreignServers = named(
  z
    .object({
      ...mcpServerKeys,
      oauth: z.object(oauthKeys).optional().catch(undefined),
      httpUrl: text.optional(),
      serverUrl: text.optional(),
      includeTools: toolNames,
      excludeTools: listOf(text),
      envFile: text.optional(),
    })
    .transform(({ httpUrl, serverUrl, includeTools, excludeTools, ...server }) => ({
      ...server,
      url: server.url ?? httpUrl ?? serverUrl,
      enabledTools: server.enabledTools ?? includeTools,
      disabledTools: [...server.disabledTools, ...excludeTools],
    }))
    .refine(hasOneWay, NEEDS_ONE_WAY),
);

export const mcpFile = z
  .object({ mcpServers: foreignServers, servers: foreignServers }, "must hold `mcpServers`")
  .transform(({ mcpServers, servers }) => ({ ...servers, ...mcpServers }));

export type McpServerConfig = z.infer<typeof mcpServersConfig>[string] & { envFile?: string };

/** Split as a shell would, which then never sees it. */
const commandLine = text.transform((typed, context): string[] => {
  const words = parse(typed, (name) => `$${name}`).map((word) =>
    typeof word === "object" && "pattern" in word ? word.pattern : word,
  );
  if (words.every((word) => typeof word === "string") && !words[0]?.includes("{")) return words;
  context.addIssue("must be one fixed program with its arguments, and no |, ; or >. Put anything more in a script");
  return z.NEVER;
});

const pattern = text.refine((typed) => {
  try {
    return Boolean(new RegExp(typed, "u"));
  } catch {
    return false;
  }
}, "must be a regular expression, or a list of the allowed values");

export const commandsConfig = named(
  section({
    run: commandLine.describe("The command line, with {name} in place of each argument"),
    for: text.describe("A description for the Worker of what the command shows"),
    args: named(
      z.union([z.array(text), pattern], "must be a regular expression, or a list of the allowed values"),
    ).describe("For each argument, a list of the allowed values or a regular expression"),
    source: flag.default(false).describe("`true` trusts the command's output, so it does not taint a task"),
  }).refine(
    ({ run, args }) => Object.keys(args).every((name) => run.some((word) => word.includes(`{${name}}`))),
    "has an argument under `args` that `run` does not hold as {name}",
  ),
);

export type CommandConfig = z.infer<typeof commandsConfig>[string];

export const agentsConfig = named(
  section({
    command: text.optional().describe("Starts it as an ACP agent"),
    model: text.optional().describe("As provider/model; by default the Workers'"),
    env: variables.describe("The agent's environment variables"),
  }),
);

export type AgentConfig = z.infer<typeof agentsConfig>[string];
