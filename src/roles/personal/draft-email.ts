import { randomUUID } from "node:crypto";
import { z } from "zod";
import { findObject } from "../../context/objects/objects.ts";
import type { Holdings } from "../../core/accounts.ts";
import type { Letter } from "../../core/actions.ts";
import { Refusal } from "../../core/errors.ts";
import { isId } from "../../core/ids.ts";
import { isEmail } from "../../core/messages.ts";
import type { People } from "../../core/team-config.ts";
import { entryOf } from "../../core/team-config.ts";
import { lines, oneLine, paragraphs } from "../../core/text.ts";
import { proposeAction } from "../../permissions/actions.ts";
import { getEvent } from "../../store/events.ts";
import { addressesOf } from "./recipients.ts";
import type { Asker, PersonalTool } from "./tool.ts";
import { personalTool } from "./tool.ts";

export const draftEmailTool = (holdings: Holdings, people: People): PersonalTool =>
  personalTool({
    description:
      "Write an email from the person to somebody else. Code saves it as their draft, shows it to them, and sends it after their go. Workers have this too, and only they can search old email.",
    input: z.object({
      to: z.array(z.string()).min(1).max(50).describe("Email addresses, or members' names"),
      subject: z.string().trim().min(1).max(500),
      text: z.string().trim().min(1).max(60_000).describe("Plain text, in their voice"),
      answers: z.string().optional().describe("The evt_ id of the email that it replies to"),
    }),
    proposes: true,
    async run({ text, answers, ...typed }, asker) {
      const { tx, origin, reader, work } = asker;
      const from = holdings.senderFor(origin.person.id);
      if (reader === "public" || !from)
        throw new Refusal(
          "forbidden",
          from ? "Email is not written in public." : "No mailbox that can send is connected for them.",
        );
      const to = addressesOf(typed.to, people);
      const subject = oneLine(typed.subject);
      const own = entryOf(people, origin.person.id)?.[1].email;
      const replyTo = holdings.inboxes.includes(origin.person.id) ? undefined : own;
      const letter = {
        key: randomUUID(),
        to,
        replyTo,
        subject,
        text,
        ...(answers && (await threadOf(answers, asker))),
      };
      const words = paragraphs(
        lines(`From: ${from}`, replyTo && `Replies go to: ${replyTo}`, `To: ${to.join(", ")}`, `Subject: ${subject}`),
        text,
      );
      return proposeAction(tx, { action: { kind: "email", letter }, what: "send this email", origin, work }, words);
    },
  });

async function threadOf(id: string, { tx, reader }: Asker): Promise<Pick<Letter, "inReplyTo" | "references">> {
  await findObject(tx, id, reader);
  const event = isId("evt", id) ? await getEvent(tx, id) : undefined;
  if (!event || !isEmail(event.address)) throw new Refusal("invalid", `${id} is no email.`);
  const { post, address } = event;
  return post ? { inReplyTo: post, references: [...new Set([address.thread ?? post, post])] } : {};
}
