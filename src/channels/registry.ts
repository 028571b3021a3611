// The platforms. Each is loaded only when one of its variables is set.

import type { RoomAddress } from "../core/authority.ts";
import type { Channel, ChannelSettings } from "../core/channel.ts";
import type { Config } from "../core/config-file.ts";
import { Refusal } from "../core/errors.ts";
import { PLATFORM_NAMES, PLATFORMS } from "../core/platforms.ts";
import type { ChannelConfig } from "../core/team-config.ts";
import { listed } from "../core/text.ts";
import { settingsOf } from "../intake/rooms.ts";
import type { HeldAccount } from "./accounts/holdings.ts";

/** What each platform's `connect.ts` exports. */
interface Connector {
  connect(settings: ChannelSettings): Promise<Channel>;
}

export function variablesOf(name: string): { needed: string[]; optional: string[] } {
  const known = PLATFORM_NAMES.find((each) => each === name);
  if (!known) throw new Refusal("invalid", `There is no channel "${name}". There is ${listed(PLATFORM_NAMES)}.`);
  const inFull = (endings: string[]): string[] => endings.map((ending) => `DROVER_${name.toUpperCase()}_${ending}`);
  return { needed: inFull(PLATFORMS[known].needed), optional: inFull(PLATFORMS[known].optional) };
}

export function platformsIn(env: NodeJS.ProcessEnv): string[] {
  return PLATFORM_NAMES.filter((name) =>
    Object.values(variablesOf(name))
      .flat()
      .some((each) => env[each]?.trim()),
  );
}

export type Channels = Record<string, Channel | undefined>;

export async function connectChannels(
  config: Config["channels"],
  env: NodeJS.ProcessEnv,
  accounts: HeldAccount[],
): Promise<Channels> {
  const channels: Channels = Object.create(null);
  for (const name of platformsIn(env)) channels[name] = await connectPlatform(name, settingsOf(config, name), env);
  const own = accounts.find(({ person }) => person === null);
  if (own) channels.email = (await import("./email/email.ts")).emailChannel(own);
  return channels;
}

export async function connectPlatform(
  name: string,
  { url, pollSeconds, label, drafts }: ChannelConfig,
  env: NodeJS.ProcessEnv,
): Promise<Channel> {
  const { connect }: Connector = await import(`./${name}/connect.ts`);
  return connect({ env, url, pollSeconds, label, drafts });
}

export function locate(channels: Channels, link: string): RoomAddress | undefined {
  return Object.values(channels)
    .map((channel) => channel?.locate?.(link))
    .find(Boolean);
}
