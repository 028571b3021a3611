import { connect } from "../../src/channels/feishu/connect.ts";
import { FeishuStandIn } from "../support/feishu.ts";
import { describeChannel } from "./contract.ts";

describeChannel("Feishu", async () => {
  const feishu = await FeishuStandIn.start();
  const { settings } = feishu;
  return {
    limit: 30_000,
    room: { id: feishu.room.chat_id, reach: "room" },
    user: feishu.user.id,
    ping: `<at id=${feishu.user.id}>`,
    connect: () => connect(settings),
    say(text, { mention, thread, direct, replyTo, file, byBot } = {}) {
      const content = file ? feishu.upload(file.name, file.content) : mention ? `@_user_1 ${text}` : text;
      const message = feishu.say(direct ? feishu.direct : feishu.room, content, {
        ...(mention && { mentions: [feishu.mentionOfBot()] }),
        ...(thread && feishu.topicOf(feishu.message(thread.post))),
        ...(replyTo && { parent_id: replyTo, root_id: replyTo }),
        ...(file && { msg_type: "file" }),
        ...(byBot && { sender: feishu.otherBot }),
      });
      return { post: message.message_id, address: feishu.addressOf(message) };
    },
    posted: () => feishu.posted(),
    edit: ({ post }, text) => feishu.edit(post, text),
    remove: ({ post }) => feishu.recall(post),
    press: ({ id }, label) => feishu.press(id, label),
    reactions: ({ post }) => feishu.message(post).ownReactions,
    removePost: ({ id }) => feishu.recall(id),
    close: ({ address }) => Object.assign(feishu.chats.get(address.room), { isDisbanded: true }),
    redeliver: ({ post }) => feishu.deliver(feishu.message(post)),
    isAcknowledged: ({ post }) => feishu.answers.get(post) === 200,
    revoke() {
      feishu.secret = "another";
      feishu.tokens.clear();
      feishu.disconnect();
    },
    goDown() {
      feishu.isDown = true;
      feishu.disconnect();
    },
    comeUp() {
      feishu.isDown = false;
    },
    throttle(after) {
      feishu.postsUntilLimit = after;
    },
    stop: () => feishu.stop(),
  };
});
