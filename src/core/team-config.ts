// The `people` and `channels` of config.yaml.

import { z } from "zod";
import { emailAddress } from "./accounts.ts";
import type { Person } from "./authority.ts";
import { OWNER } from "./authority.ts";
import { amount, listOf, named, section, text, timeZone, url } from "./config-values.ts";
import { Refusal } from "./errors.ts";
import { FORGE_NAMES } from "./forge.ts";
import { PLATFORM_NAMES } from "./platforms.ts";
import type { QuietHours } from "./quiet-hours.ts";
import { parseQuietHours } from "./quiet-hours.ts";

export const CHANNEL_NAMES = ["api", ...PLATFORM_NAMES, "email"] as const;

export type ChannelName = (typeof CHANNEL_NAMES)[number];

const each = <Key extends string, Value>(keys: readonly Key[], value: Value): Record<Key, Value> =>
  Object.fromEntries(keys.map((key) => [key, value])) as Record<Key, Value>;

/** A room or an account as it is compared: people copy names with their # or @, in any case. */
export function plainName(name: string): string {
  return name.replace(/^[#@]/, "").toLowerCase();
}

const quiet = text.transform((typed, context): QuietHours => {
  const hours = parseQuietHours(typed);
  if (!hours) context.addIssue("must look like 22:00-08:00");
  return hours ?? z.NEVER;
});

const person = section({
  role: z
    .enum(["owner", "member"], "must be owner or member")
    .default("member")
    .describe("The owner may do everything. A member may order tasks and answer their own decisions"),
  ...each(CHANNEL_NAMES, text.optional().describe("The person's account on that channel")),
  email: emailAddress.optional().describe("The person's email address"),
  quiet: quiet.optional().describe("Hours in which the person's notices wait, such as 22:00-08:00"),
  timezone: timeZone.optional().describe("The person's time zone, such as Asia/Shanghai"),
});

export const peopleConfig = named(person)
  .refine((people) => people.owner?.role !== "member", "may have no member named owner")
  .superRefine((people, context) => {
    const holders = new Map<string, string>();
    for (const [name, entry] of Object.entries(people)) {
      if (name.includes(":")) context.addIssue({ code: "custom", path: [name], message: "may hold no colon" });
      for (const key of CHANNEL_NAMES) {
        if (entry[key] === undefined) continue;
        const account = `${key} ${plainName(entry[key])}`;
        const holder = holders.get(account);
        if (holder) context.addIssue({ code: "custom", path: [name, key], message: `is ${holder}'s too. Keep one` });
        holders.set(account, name);
      }
    }
  });

const names = listOf(text.transform(plainName));

const channelFields = {
  url: url.optional().describe("The platform's address"),
  pollSeconds: amount
    .refine((seconds) => seconds > 0 && seconds <= 86_400, "must be above 0, and at most 86400")
    .optional()
    .describe("How often to poll the platform, if Drover polls it"),
  watch: names.describe(
    'Rooms whose messages go to triage even if they do not address Drover; `"*"` for all. On a code host, the default is your repositories',
  ),
  shadow: names.describe("Rooms in which Drover only records what it would have done"),
  team: names.describe("Rooms to treat as the team's, even if the platform calls them private or public"),
  allow: names.describe("If set, the only outsiders whose messages go to triage"),
  block: names.describe("Senders and rooms to ignore"),
  sources: names.describe("Bots, accounts and rooms whose text you trust"),
};

const forge = section({
  ...channelFields,
  label: text
    .transform((name) => name.toLowerCase())
    .optional()
    .describe("A member who puts this label on an issue asks Drover to work on it"),
  drafts: names.describe("Repositories in which every pull request is opened as a draft"),
  members: listOf(
    text
      .transform(plainName)
      .refine((group) => /^\w[\w.-]*(\/\w[\w.-]*)?$/.test(group), "must look like organisation or organisation/team"),
  ).describe("Organisations or teams whose people are all members, as organisation or organisation/team"),
});

export const channelsConfig = section({
  ...each(CHANNEL_NAMES, section(channelFields).prefault({}).describe("The settings of one channel")),
  ...each(FORGE_NAMES, forge.prefault({}).describe("The settings of one code host")),
}).prefault({});

export type People = z.infer<typeof peopleConfig>;

export type ChannelConfig = z.infer<z.ZodObject<typeof channelFields>> & Partial<z.infer<typeof forge>>;

/** By a name from the settings, or by an id. Someone who has been taken out of the settings is nobody. */
export function personNamed(people: People, name: string | undefined): Person | undefined {
  if (name === OWNER.id) return OWNER;
  if (name === undefined || !Object.hasOwn(people, name)) return undefined;
  return people[name]?.role === "owner" ? OWNER : { id: name, trust: "member" };
}

/** The owner's and the members'. */
export function personIdsOf(people: People): string[] {
  return [...new Set([OWNER.id, ...Object.keys(people).flatMap((name) => personNamed(people, name)?.id ?? [])])];
}

export function requirePerson(people: People, name: string): Person {
  const person = personNamed(people, name);
  if (!person)
    throw new Refusal(
      "not_found",
      `There is no "${name}" under \`people\` in config.yaml. Add them there, or invite them on the console's Team page.`,
    );
  return person;
}

export function entryOf(people: People, id: string): [name: string, entry: People[string]] | undefined {
  return Object.entries(people).find(([name]) => personNamed(people, name)?.id === id);
}

export function nameOf(people: People, id: string): string {
  return entryOf(people, id)?.[0] ?? id;
}
