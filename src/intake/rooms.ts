// What the settings say about a room and a sender. Pure.

import type { Audience, Person } from "../core/authority.ts";
import { givesOrders, OWNER, privateTo } from "../core/authority.ts";
import type { Account, Arrival } from "../core/channel.ts";
import type { Config } from "../core/config-file.ts";
import { botLogin, isForge } from "../core/forge.ts";
import type { ChannelConfig, ChannelName } from "../core/team-config.ts";
import { plainName } from "../core/team-config.ts";

type Place = Pick<Arrival, "address" | "roomName">;

const NO_SETTINGS: ChannelConfig = { watch: [], shadow: [], team: [], allow: [], block: [], sources: [] };

export function settingsOf(channels: Config["channels"], channel: string): ChannelConfig {
  return channels[(channel === "inbox" ? "email" : channel) as ChannelName] ?? NO_SETTINGS;
}

export function namesRoom(list: string[], { address, roomName }: Place): boolean {
  return list.some(
    (name) => name === "*" || name === plainName(address.room) || (roomName && name === plainName(roomName)),
  );
}

export function namesAccount(list: string[], { id, isBot }: Account): boolean {
  return (isBot ? list.map(botLogin) : list).includes(plainName(id));
}

/** Whoever can read the reply address. */
export function audienceOf(
  arrival: Place & Pick<Arrival, "reach" | "watchedFor">,
  sender: Person,
  { team }: ChannelConfig,
): Audience {
  const { reach, address, watchedFor } = arrival;
  if (watchedFor) return `person:${watchedFor}`;
  // What others send to Drover's address gets no answer, and the owner must be able to see why.
  if (address.channel === "email" && !givesOrders(sender)) return privateTo(OWNER);
  if (reach === "direct") return privateTo(sender);
  // A forge says for itself who can read a repository.
  if (!isForge(address.channel) && namesRoom(team, arrival)) return "team";
  return reach === "room" ? `room:${address.channel}:${address.room}` : reach;
}

/** Of an account that is no person's. */
export function strangerOf(arrival: Arrival, { sources }: ChannelConfig): Person {
  const { what, sender, address } = arrival;
  const isOwnCi = (what.kind === "check" && !what.isFork) || what.kind === "conflict";
  const isSource =
    isOwnCi ||
    namesAccount(sources, sender) ||
    (arrival.reach !== "direct" &&
      namesRoom(
        sources.filter((name) => name !== "*"),
        arrival,
      ));
  return { id: `${address.channel}:${sender.id}`, trust: isSource ? "source" : "outsider" };
}
