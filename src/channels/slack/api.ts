// How Slack's clients are set up, and what their errors mean.

import {
  type Logger,
  LogLevel,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  type WebClientOptions,
} from "@slack/web-api";
import { Undeliverable } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import { neverConnected } from "../common/connection.ts";

export const BOT_TOKEN = "DROVER_SLACK_BOT_TOKEN";
export const APP_TOKEN = "DROVER_SLACK_APP_TOKEN";
export const TIMEOUT_MS = 20_000;

const BAD_TOKEN = [
  "invalid_auth",
  "not_authed",
  "token_revoked",
  "token_expired",
  "account_inactive",
  "not_allowed_token_type",
];
const NO_ROOM = ["channel_not_found", "not_in_channel"];
const CLOSED = [
  "is_archived",
  "is_inactive",
  "cannot_reply_to_message",
  "thread_locked",
  "posting_to_channel_denied",
  "restricted_action",
  "restricted_action_read_only_channel",
  "restricted_action_thread_locked",
  "restricted_action_thread_only_channel",
  "restricted_action_non_threadable_channel",
  "messages_tab_disabled",
  "cannot_dm_bot",
  "user_disabled",
  "user_not_found",
  "user_not_visible",
];
const UNCHANGEABLE = ["message_not_found", "cant_update_message", "edit_window_closed"];
// Slack says of these that a part of the request may have succeeded.
const UNCERTAIN = ["internal_error", "fatal_error", "request_timeout", "service_unavailable"];

export class RateLimit extends Refusal {
  readonly seconds: number;

  constructor(seconds: number) {
    super("unavailable", `Slack's rate limit is reached. Try again in ${seconds} s.`);
    this.seconds = seconds;
  }
}

const ignore = (): void => {};

/** Every fault reaches Drover as an error, and is told once. The clients would log it on every attempt. */
export const silence: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** By default a client retries for half an hour, and so could post twice. */
export function clientOptions(url: string | undefined): WebClientOptions {
  return { slackApiUrl: url, timeout: TIMEOUT_MS, retryConfig: { retries: 0 }, rejectRateLimitedCalls: true };
}

/** A `Refusal` where Slack surely did nothing, and otherwise the error itself. */
export function explained(error: unknown, token: string = BOT_TOKEN): unknown {
  if (error instanceof WebAPIRateLimitedError) return new RateLimit(error.retryAfter);
  if (neverConnected(error)) return new Refusal("unavailable", "Slack cannot be reached. Check the network.");
  if (!(error instanceof WebAPIPlatformError)) return error;

  const code = error.data.error;
  // The client passes on a body that is not JSON, such as a proxy's page, as if it were Slack's code.
  if (!/^\w+$/.test(code) || UNCERTAIN.includes(code)) return error;
  if (code === "ratelimited" || code === "rate_limited") return new RateLimit(60);
  if (BAD_TOKEN.includes(code)) {
    return new Refusal(
      "unauthorized",
      `Slack refuses ${token} (${code}). Set it to a current token from https://api.slack.com/apps, and restart Drover.`,
    );
  }
  if (code === "missing_scope") {
    const scope = "needed" in error.data ? `the scope ${error.data.needed}` : "a scope";
    return new Refusal("forbidden", `${token} lacks ${scope}. Add it to the Slack app, and reinstall the app.`);
  }
  if (NO_ROOM.includes(code)) {
    return new Undeliverable(`Drover is not in that Slack channel (${code}). Invite it with /invite.`);
  }
  if (CLOSED.includes(code)) return new Undeliverable(`That Slack conversation is closed to Drover (${code}).`);
  if (UNCHANGEABLE.includes(code)) {
    return new Refusal("not_found", `The Slack message is gone, or can no longer be changed (${code}).`);
  }
  return new Refusal("invalid", `Slack refused the request (${code}).`);
}
