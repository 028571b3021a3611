import type { Channel, ChannelSettings } from "../../core/channel.ts";
import { stayConnected } from "../common/connection.ts";
import { requiredSecret } from "../common/env.ts";
import { APP_TOKEN, BOT_TOKEN } from "./api.ts";
import { inItsRoom } from "./direct.ts";
import { history } from "./history.ts";
import { locate } from "./links.ts";
import { findSent, send } from "./send.ts";
import { runConnection } from "./socket.ts";
import { Workspace } from "./workspace.ts";

export async function connect({ env, url }: ChannelSettings): Promise<Channel> {
  const botToken = requiredSecret(env, BOT_TOKEN, "the Slack app's Bot User OAuth Token (xoxb-…)");
  const appToken = requiredSecret(env, APP_TOKEN, "an app-level token (xapp-…) with the scope connections:write");
  const workspace = new Workspace(botToken, url);
  return {
    signIn: () => workspace.signIn(),
    listen: (inbox, signal) =>
      stayConnected("Slack", inbox, signal, (working) => runConnection(workspace, appToken, inbox, signal, working)),
    send: async (message) => send(workspace, await inItsRoom(workspace, message)),
    findSent: async (message) => findSent(workspace, await inItsRoom(workspace, message)),
    history: (address, limit) => history(workspace, address, limit),
    locate,
  };
}
