import type { Channel, ChannelSettings } from "../../core/channel.ts";
import { loadOptional } from "../../core/optional.ts";
import { requiredSecret } from "../common/env.ts";
import { Api } from "./api.ts";
import { Directory } from "./directory.ts";
import { Gateway } from "./gateway.ts";
import { history, locate } from "./history.ts";
import { listen } from "./listen.ts";
import { acknowledge, edit, findSent, send } from "./send.ts";

const PACKAGES = "@discordjs/rest@2.6.3 @discordjs/ws@2.0.4";

export async function connect({ env, url = "https://discord.com/api" }: ChannelSettings): Promise<Channel> {
  const token = requiredSecret(env, "DROVER_DISCORD_TOKEN", "the token on the Bot page of your Discord application");
  const [restLibrary, gatewayLibrary] = await loadOptional("Discord", PACKAGES, () =>
    Promise.all([import("@discordjs/rest"), import("@discordjs/ws")]),
  );
  const api = new Api(restLibrary, url, token);
  const directory = new Directory(api);
  const discord = { api, directory };
  return {
    signIn: () => directory.self(),
    listen: (inbox, signal) => listen(discord, new Gateway(gatewayLibrary, api, token), inbox, signal),
    send: (message) => send(discord, message),
    acknowledge: (address, post) => acknowledge(discord, address, post),
    edit: (post, message) => edit(discord, post, message),
    findSent: (message) => findSent(discord, message),
    history: (address, limit) => history(discord, address, limit),
    locate: (link) => locate(directory, link),
  };
}
