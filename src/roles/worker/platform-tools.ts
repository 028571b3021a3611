// A Worker's reach beyond its sandbox. Code runs each of these, and whatever writes takes a go.

import { z } from "zod";
import type { Step, Tools } from "../../agent/tool.ts";
import { tool } from "../../agent/tool.ts";
import { findObject } from "../../context/objects/objects.ts";
import { messagesIn } from "../../context/window/threads.ts";
import type { Action } from "../../core/actions.ts";
import type { RoomAddress } from "../../core/authority.ts";
import type { WorkPull } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import type { ForgeRef } from "../../core/forge.ts";
import { isId } from "../../core/ids.ts";
import { describePlace, isEmail } from "../../core/messages.ts";
import { oneLine, paragraphs, shortCommit } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { numberIn, readerOf } from "../../core/work.ts";
import { proposeAction } from "../../permissions/actions.ts";
import { subscribe } from "../../work/subscriptions.ts";
import { runOnHost, workOf } from "./own-work.ts";

/** What the tools need to know of the connected channels. */
export interface Platforms {
  hasChannels: boolean;
  hasForges: boolean;
  locate(link: string): RoomAddress | undefined;
}

const words = z.string().trim().min(1).max(60_000);
const link = z.string().trim().describe("A link, #12 in your repository, or a thr_ id");

export function platformTools(platforms: Platforms): Tools {
  const addressOf = async (step: Step, typed: string): Promise<RoomAddress> => {
    const work = await workOf(step);
    const { repo } = work;
    const said = isId("thr", typed)
      ? await messagesIn(step.tx, typed, readerOf(work)).limit(1).executeTakeFirst()
      : undefined;
    const number = numberIn(typed);
    const address =
      said?.address ?? (number && repo?.forge ? { ...repo.forge, thread: String(number) } : platforms.locate(typed));
    if (address?.room === undefined)
      throw new Refusal("not_found", "That is no issue, pull request or thread on a platform that is connected.");
    return { ...address, room: address.room };
  };

  const readLink = tool({
    description: "Read an issue, a pull request or a chat thread. An outsider's text stands there by id.",
    input: z.object({
      link,
      part: z
        .enum(["discussion", "diff", "ci"])
        .optional()
        .describe("Of a pull request: its diff, or the logs of its failed checks"),
    }),
    onlyLooks: true,
    run: async ({ link, part = "discussion" }, step) =>
      runOnHost(step, { kind: "errand", errand: { kind: "read", address: await addressOf(step, link), part } }),
  });

  const subscribeTool = tool({
    description:
      "Hear what members write in a thread from now on, for as long as you work. You hear your own pull request anyway.",
    input: z.object({ thread: z.string().describe("Its thr_ id, which reading it gives") }),
    async run({ thread }, step) {
      const work = await workOf(step);
      if (!isId("thr", thread)) throw new Refusal("invalid", "Give its thr_ id.");
      await findObject(step.tx, thread, readerOf(work));
      await subscribe(step.tx, work, thread);
      return "Subscribed.";
    },
  });

  const comment = tool({
    description:
      "Comment on another issue, pull request or thread, if your task calls for it. It takes the person's go. Your own answers go by `report`.",
    input: z.object({ link, text: words }),
    async run({ link, text }, step) {
      const address = await addressOf(step, link);
      if (isEmail(address)) throw new Refusal("invalid", "That is email. Use `draft_email`.");
      const what = `comment in ${describePlace({ address, roomName: null })}`;
      return propose(step, { kind: "comment", address, text }, what, text);
    },
  });

  return {
    subscribe: subscribeTool,
    comment,
    ...(platforms.hasChannels && { read_link: readLink }),
    ...(platforms.hasForges && { file_issue: fileIssue, review_pull_request: reviewPullRequest, rerun_ci: rerunCi }),
  };
}

const fileIssue = tool({
  description: "File an issue in your repository. It takes the person's go.",
  input: z.object({ title: words.max(250), text: words }),
  async run({ title, text }, step) {
    const action = { kind: "issue", on: forgeOfWork(await workOf(step)), title: oneLine(title), text } as const;
    return propose(step, action, `file an issue in ${action.on.room}`, paragraphs(action.title, text));
  },
});

const reviewPullRequest = tool({
  description:
    "Post your review of the pull request that you were given, once. It neither approves nor blocks, and takes the person's go unless they asked for it there.",
  input: z.object({
    text: words.describe("The overall judgement"),
    comments: z
      .array(z.object({ path: z.string(), line: z.int().min(1).describe("In the new version"), text: words }))
      .max(50)
      .optional(),
  }),
  async run({ text, comments = [] }, step) {
    const work = await workOf(step);
    const action = { kind: "review", on: forgeOfWork(work), number: pullOf(work).number, text, comments } as const;
    const words = paragraphs(text, ...comments.map((each) => `${each.path}:${each.line}: ${each.text}`));
    return propose(step, action, `post a review of ${action.on.room}#${action.number}`, words);
  },
});

const rerunCi = tool({
  description: "Run the failed checks of your pull request again, when they look flaky. It takes the person's go.",
  input: z.object({}),
  async run(_, step) {
    const work = await workOf(step);
    const action = { kind: "rerun", on: forgeOfWork(work), commit: pullOf(work).head } as const;
    return propose(step, action, `run the failed CI of ${shortCommit(action.commit)} in ${action.on.room} again`);
  },
});

async function propose(step: Step, action: Action, what: string, exactWords?: string): Promise<string> {
  const { id, origin } = await workOf(step);
  return proposeAction(step.tx, { action, what, origin, work: id }, exactWords);
}

function forgeOfWork({ repo }: Work): ForgeRef {
  if (!repo?.forge) throw new Refusal("invalid", "Your repository is on no forge. Say it in your report instead.");
  return repo.forge;
}

function pullOf({ change: { pull } }: Work): WorkPull {
  if (!pull) throw new Refusal("invalid", "This work has no pull request. Say it in your report instead.");
  return pull;
}
