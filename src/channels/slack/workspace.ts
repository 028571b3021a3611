import { WebClient } from "@slack/web-api";
import { z } from "zod";
import type { Account, Reach } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { listed } from "../../core/text.ts";
import { download } from "../common/download.ts";
import { clientOptions, explained, silence } from "./api.ts";
import { File } from "./payloads.ts";

// A channel can be made private or shared at any time, which changes who reads an answer.
const REMEMBER_ROOM_MS = 60_000;
const REMEMBER_USER_MS = 3_600_000;
const OPTIONAL_SCOPES = ["app_mentions:read", "reactions:write"];

const Identity = z.object({ user_id: z.string(), bot_id: z.string().optional(), url: z.string() });
export type Identity = z.infer<typeof Identity>;

export interface Room {
  id: string;
  reach: Reach;
  name?: string;
}

/** The Web API as the bot, and what it has lately said of rooms and users. */
export class Workspace {
  readonly url: string | undefined;
  readonly #token: string;
  readonly #client: WebClient;
  readonly #rooms = remembering(REMEMBER_ROOM_MS, (id) => this.#fetchRoom(id));
  readonly #users = remembering(REMEMBER_USER_MS, (id) => this.#fetchUser(id));
  #identity: Identity | undefined;

  constructor(token: string, url: string | undefined) {
    this.url = url;
    this.#token = token;
    this.#client = new WebClient(token, { ...clientOptions(url), logger: silence });
  }

  readonly call = async <Result>(request: (client: WebClient) => Promise<Result>): Promise<Result> => {
    try {
      return await request(this.#client);
    } catch (error) {
      throw explained(error);
    }
  };

  /** Always asks Slack, and so shows whether the token still works. */
  async signIn(): Promise<Identity> {
    const answer = await this.call((client) => client.auth.test());
    if (!this.#identity) warnOfOldApp(answer.response_metadata?.scopes);
    this.#identity = Identity.parse(answer);
    return this.#identity;
  }

  async self(): Promise<Identity> {
    return this.#identity ?? this.signIn();
  }

  room(id: string): Promise<Room> {
    return this.#rooms(id);
  }

  /** A name is for display only, so no message waits for one. */
  user(id: string): Promise<Account> {
    return this.#users(id).catch(() => ({ id, name: id }));
  }

  /** In a channel that is shared through Slack Connect, an event gives only a file's id. */
  async file(file: File): Promise<File> {
    if (file.file_access !== "check_file_info") return file;
    return File.parse((await this.call((client) => client.files.info({ file: file.id }))).file);
  }

  /** A file that is kept elsewhere has an address of its sharer's choosing, which must not be shown the token. */
  async download(link: string | undefined): Promise<Uint8Array> {
    const url = URL.parse(link ?? "");
    const isSlack = url?.protocol === "https:" && /\.slack(-gov)?\.com$/.test(url.hostname);
    if (!url || !(isSlack || url.origin === URL.parse(this.url ?? "")?.origin)) {
      throw new Refusal("forbidden", "The file is not kept in Slack. Upload the file itself.");
    }
    return download(url.href, { authorization: `Bearer ${this.#token}` });
  }

  async #fetchRoom(id: string): Promise<Room> {
    const { channel = {} } = await this.call((client) => client.conversations.info({ channel: id }));
    if (channel.is_im) return { id, reach: "direct" };
    if (channel.is_ext_shared || channel.is_pending_ext_shared) return { id, reach: "public" };
    if (channel.is_mpim) return { id, reach: "room" };
    return { id, reach: channel.is_private === false ? "team" : "room", name: channel.name };
  }

  async #fetchUser(id: string): Promise<Account> {
    const { user } = await this.call((client) => client.users.info({ user: id }));
    // Slackbot repeats what anybody has put in a reminder, and Slack does not count it as a bot.
    const isBot = user?.is_bot || id === "USLACKBOT";
    return { id, name: user?.profile?.display_name || user?.real_name || user?.name || id, isBot };
  }
}

/** Drover works without these, so nothing else would show that they are missing. */
function warnOfOldApp(granted: string[] = OPTIONAL_SCOPES): void {
  const missing = OPTIONAL_SCOPES.filter((scope) => !granted.includes(scope));
  if (missing.length === 0) return;
  log.warn(
    `The Slack app lacks ${listed(missing)}. Give it the manifest in docs/guides/channels/slack.md, and reinstall it.`,
  );
}

function remembering<Value>(ms: number, load: (id: string) => Promise<Value>): (id: string) => Promise<Value> {
  const known = new Map<string, { value: Value; until: number }>();
  return async (id) => {
    const entry = known.get(id);
    if (entry && entry.until > Date.now()) return entry.value;
    const value = await load(id);
    known.set(id, { value, until: Date.now() + ms });
    return value;
  };
}
