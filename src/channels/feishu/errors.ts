// What Feishu's error codes mean. Nearly all come with HTTP 400, so the status says little.
import { Undeliverable } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";

const STALE_TOKEN = [99991661, 99991663];
const TOO_FAST = [99991400, 230020];
const MISSING_SCOPE = [99991672, 230027];
const NO_BOT = [230006, 232025];
const STILL_SENDING = 230049;
const TOO_LONG = 230025;
// Not in the group, not available to the user, no such topic, disbanded, muted or blocked, and stopped by the user.
const CLOSED = [230002, 232011, 230013, 230019, 232009, 230018, 230035, 230053];
// Recalled, deleted, and older than the 14 days in which a card can be changed.
const GONE = [230011, 230110, 230031];

export const isStaleToken = (code: number): boolean => STALE_TOKEN.includes(code);

export const badCredentials = (): Refusal =>
  new Refusal(
    "unauthorized",
    "Feishu refuses the app's credentials. Set DROVER_FEISHU_APP_ID and DROVER_FEISHU_APP_SECRET from its Credentials " +
      "page, and restart Drover. For Lark, set channels.feishu.url to https://open.larksuite.com.",
  );

export function errorFor({ status, code, msg }: { status: number; code: number; msg: string }): Error {
  const says = `Feishu says "${msg}" (${code}).`;
  if (status === 429 || TOO_FAST.includes(code)) {
    return new Refusal("unavailable", "Feishu's rate limit has been reached. Try again shortly.");
  }
  if (status >= 500 || code === STILL_SENDING || (status < 400 && code === status)) return new Error(says);
  if (isStaleToken(code)) return badCredentials();
  if (MISSING_SCOPE.includes(code)) {
    return new Refusal(
      "forbidden",
      `${says} Give the app the scopes im:message, im:message.group_msg, im:chat:readonly and im:resource, ` +
        "and publish a new version.",
    );
  }
  if (NO_BOT.includes(code)) return new Refusal("forbidden", `${says} Add the Bot feature and publish a new version.`);
  if (CLOSED.includes(code)) return new Undeliverable(`${says} Check that the bot may still post in that chat.`);
  if (GONE.includes(code)) return new Refusal("not_found", says);
  return new Refusal(code === TOO_LONG ? "too_large" : "invalid", says);
}
