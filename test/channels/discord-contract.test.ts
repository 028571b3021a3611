import { connect } from "../../src/channels/discord/connect.ts";
import { DiscordStandIn } from "../support/discord.ts";
import { describeChannel } from "./contract.ts";

describeChannel("Discord", async () => {
  const discord = await DiscordStandIn.start();
  const { settings } = discord;

  function channelFor({ direct, thread }) {
    if (direct) return discord.direct;
    if (!thread) return discord.room;
    return discord.channels.get(thread.address.thread) ?? discord.threadFrom(discord.message(thread.post));
  }

  return {
    limit: 2000,
    room: { id: discord.room.id, reach: "public" },
    user: discord.user.id,
    ping: `<@${discord.user.id}>`,
    connect: () => connect(settings),
    say(text, { mention, thread, direct, replyTo, file, byBot } = {}) {
      const channel = channelFor({ direct, thread });
      const { id } = discord.say(channel, mention ? `<@${discord.bot.id}> ${text}` : text, {
        ...(replyTo && { type: 19, message_reference: { message_id: replyTo } }),
        ...(file && { attachments: [discord.attachment(file.name, file.content)] }),
        ...(byBot && { author: discord.otherBot }),
      });
      return { post: id, address: discord.addressOf(channel.id) };
    },
    posted: () => discord.posted(),
    edit: ({ post }, text) => discord.edit(post, text),
    remove: ({ post }) => discord.remove(post),
    press: ({ id }, label) => discord.press(id, label),
    reactions: ({ post }) => discord.message(post).ownReactions,
    removePost: ({ id }) => discord.remove(id),
    close: ({ address }) => discord.locked.add(address.thread ?? address.room),
    redeliver: ({ post }) => discord.dispatch("MESSAGE_CREATE", discord.message(post)),
    revoke() {
      discord.token = "another";
      discord.disconnect(4004);
    },
    goDown() {
      discord.isDown = true;
      discord.disconnect();
      discord.sessions.clear();
    },
    comeUp() {
      discord.isDown = false;
    },
    throttle(after) {
      discord.postsUntilLimit = after;
    },
    stop: () => discord.stop(),
  };
});
