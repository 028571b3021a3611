import type { Channel, ChannelSettings } from "../../core/channel.ts";
import { requiredSecret } from "../common/env.ts";
import { Bot, TOKEN } from "./bot.ts";
import { poll } from "./poll.ts";
import { acknowledge, edit, sender } from "./send.ts";

export async function connect({ env, url }: ChannelSettings): Promise<Channel> {
  const bot = new Bot(requiredSecret(env, TOKEN, "the token that @BotFather gave your bot"), url);
  return {
    signIn: () => bot.call((api) => api.getMe()),
    listen: (inbox, signal) => poll(bot, inbox, signal),
    send: sender(bot),
    acknowledge: ({ room }, post) => acknowledge(bot, room, post),
    edit: (post, message) => edit(bot, post, message),
  };
}
