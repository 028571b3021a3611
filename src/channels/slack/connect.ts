import type { Channel, ChannelSettings } from "../../core/channel.ts";
import { stayConnected } from "../common/connection.ts";
import { asUnchangeable } from "../common/edits.ts";
import { requiredSecret } from "../common/env.ts";
import { APP_TOKEN, BOT_TOKEN } from "./api.ts";
import { inItsRoom } from "./direct.ts";
import { history } from "./history.ts";
import { locate } from "./links.ts";
import { acknowledge } from "./reactions.ts";
import { edit, findSent, send } from "./send.ts";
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
    acknowledge: ({ room }, post) => acknowledge(workspace, room, post),
    edit: (post, message) =>
      inItsRoom(workspace, message)
        .then((placed) => edit(workspace, post, placed))
        .catch(asUnchangeable),
    findSent: async (message) => findSent(workspace, await inItsRoom(workspace, message)),
    history: (address, limit) => history(workspace, address, limit),
    locate,
  };
}
