import { Api, GrammyError, HttpError } from "grammy";
import { Undeliverable } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import { proxyAgentFor } from "../../core/proxy.ts";
import { neverConnected } from "../common/connection.ts";
import { download } from "../common/download.ts";

export const TOKEN = "DROVER_TELEGRAM_TOKEN";
export const LONG_POLL_SECONDS = 25;
const TIMEOUT_SECONDS = LONG_POLL_SECONDS + 15;
// Telegram gives all of these the same code, and tells them apart only in words.
const CLOSED = /chat not found|thread not found|TOPIC_(CLOSED|DELETED)|CHAT_(WRITE_FORBIDDEN|RESTRICTED)|rights/i;
const UNCHANGEABLE = /message to edit not found|message can't be edited|MESSAGE_ID_INVALID/i;

/** The Bot API, with errors that say what to do. */
export class Bot {
  readonly #api: Api;
  readonly #files: string;

  constructor(token: string, url = "https://api.telegram.org") {
    const apiRoot = url.replace(/\/+$/, "");
    const agent = proxyAgentFor(apiRoot);
    this.#api = new Api(token, {
      apiRoot,
      timeoutSeconds: TIMEOUT_SECONDS,
      ...(agent && { baseFetchConfig: { agent } }),
    });
    this.#files = `${apiRoot}/file/bot${token}`;
  }

  async call<Result>(request: (api: Api) => Promise<Result>): Promise<Result> {
    try {
      return await request(this.#api);
    } catch (error) {
      throw explained(error);
    }
  }

  async download(id: string): Promise<Uint8Array> {
    const { file_path } = await this.call((api) => api.getFile(id));
    if (!file_path) throw new Refusal("not_found", "Telegram no longer has the file. Send it again.");
    return download(`${this.#files}/${file_path}`);
  }
}

/** A `Refusal` where Telegram surely did nothing. */
function explained(error: unknown): unknown {
  if (error instanceof HttpError) {
    // The error inside names the address, and with it the token, so it is left behind.
    return neverConnected(error.error)
      ? new Refusal("unavailable", "Telegram cannot be reached. Check the network.")
      : new Error(error.message);
  }
  if (!(error instanceof GrammyError)) return error;

  const { error_code: status, description, parameters } = error;
  switch (status) {
    // A token of the wrong shape is an address that does not exist.
    case 401:
    case 404:
      return new Refusal(
        "unauthorized",
        `Telegram refuses ${TOKEN}. Set it to a current token from @BotFather, and restart Drover.`,
      );
    case 403:
      return new Undeliverable(`Drover may not write there (${description}). Unblock the bot, or add it again.`);
    case 409:
      return new Refusal(
        "conflict",
        "Another program or a webhook takes this Telegram bot's updates. Stop it, or give Drover a bot of its own.",
      );
    case 429:
      return new Refusal(
        "unavailable",
        `Telegram's rate limit is reached. Try again in ${parameters.retry_after ?? 60} s.`,
      );
    default:
      if (parameters.migrate_to_chat_id) {
        return new Undeliverable(`The Telegram group has a new id, ${parameters.migrate_to_chat_id}. Use that.`);
      }
      if (status >= 500) return error;
      if (CLOSED.test(description))
        return new Undeliverable(`That Telegram chat is closed to Drover (${description}).`);
      return new Refusal(
        UNCHANGEABLE.test(description) ? "not_found" : "invalid",
        `Telegram refused the request (${description}).`,
      );
  }
}
