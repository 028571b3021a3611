// How repositories and git get at the forges that are connected.

import { Refusal } from "../core/errors.ts";
import type { Forge, ForgeRef } from "../core/forge.ts";
import { FORGE_NAMES } from "../core/forge.ts";
import type { Repo } from "../core/repos.ts";
import type { GitSettings } from "../hosts/git/git.ts";
import { remoteOf } from "../hosts/git/repository.ts";
import { orNothing } from "../hosts/system/program.ts";
import type { Channels } from "./registry.ts";

export function forgeOf(channels: Channels, { channel }: { channel: string }): Forge {
  const forge = channels[channel]?.forge;
  if (!forge)
    throw new Refusal(
      "unavailable",
      `${channel} is not connected. Set DROVER_${channel.toUpperCase()}_TOKEN, and start Drover again.`,
    );
  return forge;
}

export function cloneUrlOf(channels: Channels, { channel, room }: ForgeRef): string | undefined {
  const forge = channels[channel]?.forge;
  return forge && `${forge.webUrl}/${room}.git`;
}

/** Sent to that forge alone, in place of any header of the user's. Without a login, git goes on with the user's own ways. */
export async function gitLoginFor(channels: Channels, { channel, room }: ForgeRef): Promise<GitSettings> {
  const forge = channels[channel]?.forge;
  const login = await forge?.gitLogin(room).catch(() => undefined);
  const key = `http.${forge?.webUrl}/.extraHeader`;
  return login
    ? [
        [key, ""],
        [key, `Authorization: ${login}`],
      ]
    : [];
}

export async function recogniseForge(channels: Channels, repo: Repo): Promise<ForgeRef | undefined> {
  const remote =
    FORGE_NAMES.some((name) => channels[name]) && (repo.url ?? (await orNothing(remoteOf(repo.path)))?.url);
  return remote ? forgeAt(channels, remote) : undefined;
}

/** By the host of a remote, whether that is reached over HTTP or SSH. */
export function forgeAt(channels: Channels, remote: string): ForgeRef | undefined {
  const connected = FORGE_NAMES.filter((name) => channels[name]);
  const url = URL.parse(remote.replace(/^([\w.-]+@[\w.-]+):\/?/, "ssh://$1/"));
  const [, room] = (url && /([\w.-]+\/[\w.-]+?)(\.git)?\/?$/.exec(url.pathname)) || [];
  if (!url || !room) return undefined;
  const part = url.protocol === "ssh:" ? "hostname" : "host";
  const channel = connected.find((name) => new URL(forgeOf(channels, { channel: name }).webUrl)[part] === url[part]);
  return channel && { channel, room: room.toLowerCase() };
}
