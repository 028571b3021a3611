import type { Channel, ChannelSettings } from "../../core/channel.ts";
import { requiredSecret, requiredVariable } from "../common/env.ts";
import { Api } from "./api.ts";
import { Directory } from "./directory.ts";
import { history, locate } from "./history.ts";
import { listen } from "./listen.ts";
import { acknowledge, edit, findSent, send } from "./send.ts";

export async function connect({
  env,
  url = "https://open.feishu.cn",
  pollSeconds = 300,
}: ChannelSettings): Promise<Channel> {
  const api = new Api(url, {
    id: requiredVariable(env, "DROVER_FEISHU_APP_ID", "the App ID on your app's Credentials page"),
    secret: requiredSecret(env, "DROVER_FEISHU_APP_SECRET", "the App Secret on your app's Credentials page"),
  });
  const feishu = { api, directory: new Directory(api) };
  return {
    signIn: () => feishu.directory.ownIds(),
    listen: (inbox, signal) => listen(feishu, inbox, signal, pollSeconds * 1000),
    send: (message) => send(feishu, message),
    acknowledge: (_, post) => acknowledge(feishu, post),
    edit: (post, message) => edit(feishu, post, message),
    findSent: (message) => findSent(feishu, message),
    history: (address, limit) => history(feishu, address, limit),
    locate,
  };
}
