// The connected channels. Every node takes their webhooks; the leader also listens on them and sends.

import type { RoomAddress } from "../core/authority.ts";
import type { Config } from "../core/config-file.ts";
import { Refusal } from "../core/errors.ts";
import { isForge } from "../core/forge.ts";
import { clip } from "../core/text.ts";
import { EffectRunner } from "../jobs/effect-runner.ts";
import { Outbox } from "../notices/outbox.ts";
import type { Store } from "../store/store.ts";
import { type Service, Sweeper } from "../store/sweeper.ts";
import type { AccountParts } from "./accounts/parts.ts";
import { actionQueue } from "./action-queue.ts";
import { apiChannel } from "./api/api-channel.ts";
import { remindOfMeetings } from "./calendar/reminders.ts";
import type { ConnectedAccounts } from "./connected-accounts.ts";
import { errandQueue } from "./errand-queue.ts";
import { ChannelHealth } from "./health.ts";
import { ChannelInbox, type InboxParts } from "./inbox.ts";
import { PullWatcher } from "./pull-watcher.ts";
import type { Channels } from "./registry.ts";
import type { Toolbox } from "./tools/toolbox.ts";

type ConnectionsParts = AccountParts &
  Pick<InboxParts, "checkGroups"> & { channels: Channels; toolbox: Toolbox; config: Config };

export class Connections {
  readonly health: ChannelHealth;
  readonly accounts: () => Promise<ConnectedAccounts>;
  readonly #parts: ConnectionsParts;
  #inboxes: Map<string, ChannelInbox>;

  constructor(parts: ConnectionsParts) {
    const { store, channels, config } = parts;
    this.#parts = parts;
    this.health = new ChannelHealth(store, config.channels, Object.keys(channels));
    this.accounts = accountsOnDemand(parts);
    this.#inboxes = this.#inboxesOn(store);
  }

  /** For a channel that has been connected since the start. */
  add(name: string): void {
    this.health.add(name);
    this.#inboxes = this.#inboxesOn(this.#parts.store);
  }

  /** `store` is the leader's: once this node is no longer the leader, it refuses every transaction. */
  startAsLeader(store: Store): Service[] {
    const { channels, surroundings, toolbox, config } = this.#parts;
    const { health } = this;
    const ending = new AbortController();
    const onTrouble = (name: string, problem?: string): void => health.report(name, "sending", problem);
    const outbox = new Outbox({
      store,
      channels: { ...channels, api: apiChannel, console: apiChannel },
      config,
      onTrouble,
    });
    const accounts = accountsOnDemand({ ...this.#parts, store });
    const errandParts = { store, channels, surroundings, toolbox, accounts };
    const reminders: Sweeper = new Sweeper("Reminding of meetings", store, ["meetings"], async () =>
      reminders.at(await store.transact("work", (tx) => remindOfMeetings(tx, surroundings, new Date()))),
    );
    const queues = [errandQueue(errandParts), actionQueue(errandParts)];
    const services: Service[] = [outbox, new EffectRunner({ store, queues, onTrouble }), reminders];
    if (this.#parts.accounts.length > 0) void accounts().then((connected) => connected.listen(health, ending.signal));
    for (const [name, inbox] of this.#inboxesOn(store, outbox)) {
      const forge = channels[name]?.forge;
      channels[name]?.listen?.(inbox, ending.signal);
      if (forge && isForge(name))
        services.push(new PullWatcher(store, name, forge, inbox, config.channels[name].pollSeconds));
    }
    const stop = async (): Promise<void> => {
      ending.abort();
      await Promise.all(services.map((service) => service.stop()));
      await toolbox.stop();
      health.forget();
    };
    return [{ stop }];
  }

  async hook(name: string, headers: Headers, body: Uint8Array): Promise<void> {
    const [channel, inbox] = [this.#parts.channels[name], this.#inboxes.get(name)];
    if (!channel?.hook || !inbox)
      throw new Refusal(
        "not_found",
        `No channel takes webhooks at /hooks/${clip(name, 40)}. Set its token and its webhook secret, and start Drover again.`,
      );
    await channel.hook(headers, body, inbox);
  }

  importHistory(address: RoomAddress, limit: number): Promise<number> {
    const inbox = this.#inboxes.get(address.channel);
    if (!inbox)
      throw new Refusal(
        "not_found",
        `${clip(address.channel, 40)} is not connected. \`drover status\` lists the channels that are.`,
      );
    return inbox.importHistory(address, limit);
  }

  #inboxesOn(store: Store, outbox?: Outbox): Map<string, ChannelInbox> {
    const { surroundings, checkGroups } = this.#parts;
    const parts = { store, surroundings, checkGroups, health: this.health, outbox };
    const connected = Object.entries(this.#parts.channels);
    return new Map(
      connected.flatMap(([name, channel]) =>
        channel ? [[name, new ChannelInbox(name, channel, parts)] as const] : [],
      ),
    );
  }
}

function accountsOnDemand(parts: AccountParts): () => Promise<ConnectedAccounts> {
  let accounts: Promise<ConnectedAccounts> | undefined;
  return () => {
    accounts ??= import("./connected-accounts.ts").then((module) => new module.ConnectedAccounts(parts));
    return accounts;
  };
}
