// One MCP server. It is connected when a Worker first wants it, and again after it has died.

import type { Client, FetchLike, Transport } from "@modelcontextprotocol/client";
import { messageOf, Refusal } from "../../core/errors.ts";
import { expand } from "../../core/mcp-credentials.ts";
import { clip, lines } from "../../core/text.ts";
import type { McpServerConfig } from "../../core/tool-config.ts";
import { VERSION } from "../../core/version.ts";
import { IN_THE_DATABASE } from "../accounts/grants.ts";
import { SignInNeeded } from "./oauth/tool-login.ts";
import type { OutsideTool, ToolServer } from "./tool-server.ts";

/** Long enough for `npx` to fetch a server. */
const CONNECT_MS = 60_000;
const CALL_MS = 5 * 60_000;
const MAX_RESULT_CHARACTERS = 1_000_000;

export class McpServer implements ToolServer {
  readonly isSource: boolean;
  readonly #name: string;
  readonly #config: McpServerConfig;
  readonly #env: NodeJS.ProcessEnv;
  readonly #folder: string;
  readonly #fetch: FetchLike | undefined;
  #client: Promise<Client> | undefined;

  /** `folder` is where its command starts, unless it names one. `fetch` adds the token of its sign-in. */
  constructor(name: string, config: McpServerConfig, env: NodeJS.ProcessEnv, folder: string, fetch?: FetchLike) {
    this.isSource = config.source;
    this.#name = name;
    this.#config = config;
    this.#env = env;
    this.#folder = folder;
    this.#fetch = fetch;
  }

  async list(): Promise<OutsideTool[]> {
    const { readOnly, source } = this.#config;
    const { tools } = await this.#ask((client) => client.listTools(undefined, { timeout: CONNECT_MS }));
    return tools
      .filter(({ name }) => this.#offers(name))
      .map(({ name, description = "", inputSchema, annotations }) => ({
        name,
        description,
        input: inputSchema,
        isReadOnly: annotations?.readOnlyHint === true || readOnly.includes(name),
        isOpenWorld: annotations?.openWorldHint ?? true,
        isSource: source,
      }));
  }

  async call(name: string, input: Record<string, unknown>): Promise<{ ok: boolean; text: string }> {
    // A go may be older than the settings.
    if (!this.#offers(name)) throw new Refusal("forbidden", `${name} is turned off in the settings of ${this.#name}.`);
    const result = await this.#ask((client) => client.callTool({ name, arguments: input }, { timeout: CALL_MS }));
    const parts = result.content.map((part) => {
      if (part.type === "text") return part.text;
      if (part.type === "resource" && "text" in part.resource) return part.resource.text;
      return part.type === "resource_link" ? part.uri : `[Left out: ${part.type}]`;
    });
    const text = lines(...parts) || JSON.stringify(result.structuredContent ?? "It returned nothing.");
    return { ok: !result.isError, text: clip(text, MAX_RESULT_CHARACTERS) };
  }

  async close(): Promise<void> {
    const client = await this.#client?.catch(() => undefined);
    this.#client = undefined;
    await client?.close();
  }

  #offers(tool: string): boolean {
    const { enabledTools = ["*"], disabledTools } = this.#config;
    const isAmong = (names: string[]): boolean => names.includes(tool) || names.includes("*");
    return isAmong(enabledTools) && !isAmong(disabledTools);
  }

  async #ask<Answer>(request: (client: Client) => Promise<Answer>): Promise<Answer> {
    try {
      this.#client ??= this.#connect();
      return await request(await this.#client);
    } catch (error) {
      // A server that has restarted knows its session no more. Only its own refusals have a number.
      if (typeof (error as { code?: unknown }).code !== "number" || (error as { code: number }).code > 0)
        await this.close();
      if (error instanceof SignInNeeded || error === IN_THE_DATABASE) throw error;
      throw new Refusal("unavailable", `The tool server ${this.#name} failed: ${clip(messageOf(error), 500)}`);
    }
  }

  async #connect(): Promise<Client> {
    const { Client } = await import("@modelcontextprotocol/client");
    const client = new Client({ name: "drover", version: VERSION });
    const transport = await this.#transport();
    await client.connect(transport, { timeout: CONNECT_MS }).catch(async (error: unknown) => {
      await transport.close();
      throw error;
    });
    client.onclose = () => {
      this.#client = undefined;
    };
    return client;
  }

  async #transport(): Promise<Transport> {
    const { type, command, args, env, cwd = this.#folder, url = "", headers, envFile } = this.#config;
    if (envFile)
      throw new Error("its `envFile` is not read. Move its variables to secrets.env, and name them under `env`");
    if (command) {
      const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
      const words = {
        command: expand(command, this.#env),
        args: args.map((arg) => expand(arg, this.#env)),
        cwd: expand(cwd, this.#env),
      };
      return new StdioClientTransport({ ...words, env: this.#expandAll(env), stderr: "ignore" });
    }
    const { SSEClientTransport, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
    const Kind = type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
    return new Kind(new URL(expand(url, this.#env)), {
      requestInit: { headers: this.#expandAll(headers) },
      fetch: this.#fetch,
    });
  }

  #expandAll(entries: Record<string, string>): Record<string, string> {
    return Object.fromEntries(Object.entries(entries).map(([name, value]) => [name, expand(value, this.#env)]));
  }
}
