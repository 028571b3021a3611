import type { Channel, ChannelSettings, Inbox } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import { keepSecret } from "../../core/secrets.ts";
import { locate } from "./addresses.ts";
import { briefly } from "./briefly.ts";
import type { Dialect } from "./dialect.ts";
import { forgeOf } from "./forge.ts";
import { Health } from "./health.ts";
import { Identity } from "./identity.ts";
import { Poller } from "./poller.ts";
import { postingOf } from "./posting.ts";
import { readHistory, readOpenIssues, readScene } from "./reading.ts";
import { withScreenshots } from "./screenshots.ts";
import { isSigned, readWebhook } from "./webhook.ts";

const POLL_SECONDS = 30;
// With webhooks, polling only makes up for those that got lost.
const POLL_SECONDS_WITH_WEBHOOKS = 300;

interface Receiver {
  inbox: Inbox;
  health: Health;
  poller: Poller;
  signal: AbortSignal;
}

export function forgeChannel(dialect: Dialect, { env, pollSeconds }: ChannelSettings): Channel {
  const { name, title, webUrl } = dialect;
  const secretVariable = `DROVER_${name.toUpperCase()}_WEBHOOK_SECRET`;
  const secret = env[secretVariable]?.trim();
  keepSecret(secret);
  const identity = new Identity(dialect.whoAmI);
  let running: Receiver | undefined;
  let standby: Receiver | undefined;

  function receiverFor(given: Inbox, signal: AbortSignal): Receiver {
    const inbox = withScreenshots(given, dialect);
    const health = new Health(title, inbox);
    return { inbox, health, signal, poller: new Poller({ dialect, identity, inbox, health, signal }) };
  }

  function unsigned(): Refusal {
    const cause = secret ? "its signature is wrong" : `${secretVariable} is not set`;
    return new Refusal(
      "unauthorized",
      `A ${title} webhook was refused: ${cause}. Give the webhook and ${secretVariable} the same secret. Until then news comes by polling.`,
    );
  }

  return {
    forge: forgeOf(dialect, identity),
    isIdempotent: true,
    signIn: () => identity.login(),
    ...postingOf(dialect, identity),
    locate: (link) => locate(name, webUrl, link),

    async history(address, limit) {
      const scene = await readScene(dialect, address.room, await identity.self(running?.inbox));
      return readHistory(dialect, scene, address, limit);
    },

    async openIssues(room, filter) {
      return readOpenIssues(dialect, await readScene(dialect, room, await identity.self(running?.inbox)), filter);
    },

    listen(inbox, signal) {
      running = receiverFor(inbox, signal);
      void running.poller.run((pollSeconds ?? (secret ? POLL_SECONDS_WITH_WEBHOOKS : POLL_SECONDS)) * 1000);
    },

    async hook(headers, body, given) {
      // On a node that does not listen, it polls only where a webhook calls for that.
      standby ??= receiverFor(given, new AbortController().signal);
      const isListening = running !== undefined && !running.signal.aborted;
      const { inbox, health, poller } = (isListening && running) || standby;
      if (!secret || !isSigned(secret, headers, body)) {
        health.failed("webhook", unsigned());
        health.report();
        if (isListening) void poller.hurry();
        throw unsigned();
      }
      if (health.recovered("webhook")) health.report();

      const catchUp = async (room: string): Promise<boolean> => (await briefly(poller.catchUp(room))) ?? false;
      const self = await identity.bestGuess(inbox);
      const arrivals = await readWebhook(dialect, { self, inbox, catchUp }, headers, body);
      if (!isListening) health.report();
      if (arrivals.length > 0) await inbox.receive(arrivals);
    },
  };
}
