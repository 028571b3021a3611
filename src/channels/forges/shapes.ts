// What GitHub and Gitea send alike, in webhooks and from their APIs. Only what Drover reads is named.
import { z } from "zod";

export const Time = z
  .string()
  .transform((text) => new Date(text))
  .pipe(z.date());

export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

/** Stands in for an author who is deleted or unknown. No login has brackets around it. */
export const NOBODY = { login: "[ghost]" };

export const User = z
  .object({ login: z.string(), type: z.string().optional() })
  .nullish()
  .transform((user): { login: string; type?: string } => user ?? NOBODY);

export const Repository = z.object({
  full_name: z.string(),
  private: z.boolean().optional(),
  /** Gitea's word for an open repository of a private organisation. */
  internal: z.boolean().optional(),
  default_branch: Text,
});

export const Written = z.object({
  user: User,
  /** Set on what Gitea imported from elsewhere, where `user` is whoever ran the import. */
  original_author: Text,
  body: Text,
  html_url: Text,
});

const Dated = Written.extend({ created_at: Time, updated_at: Time });

export const Issue = Dated.extend({ number: z.int(), title: z.string(), pull_request: z.object({}).nullish() });

export const Label = z.object({ name: z.string() }).nullish();

export const SortedIssue = Issue.extend({
  labels: z.array(z.object({ name: z.string() })).nullish(),
  milestone: z.object({ title: z.string() }).nullish(),
});

export const Comment = Dated.extend({ id: z.number() });

const Branch = z.object({ ref: z.string(), sha: Text, repo: z.object({ full_name: z.string() }).nullish() });

export const Pull = Issue.extend({
  node_id: Text,
  state: z.string(),
  merged_at: z.string().nullish(),
  merge_commit_sha: z.string().nullish(),
  mergeable: z.boolean().nullish(),
  merge_base: Text,
  draft: z.boolean().nullish(),
  head: Branch,
  base: Branch,
});

const StatusFields = z.object({
  id: z.number(),
  context: z.string(),
  description: Text,
  target_url: Text,
  created_at: Time,
});

/** Gitea's API calls the state `status`. */
export const Status = z.union([
  StatusFields.extend({ state: z.string() }),
  StatusFields.extend({ status: z.string() }).transform(({ status, ...rest }) => ({ ...rest, state: status })),
]);

export type User = z.infer<typeof User>;
export type Repository = z.infer<typeof Repository>;
export type Written = z.infer<typeof Written>;
export type Issue = z.infer<typeof Issue>;
export type Label = z.infer<typeof Label>;
export type Comment = z.infer<typeof Comment>;
export type Pull = z.infer<typeof Pull>;
export type Status = z.infer<typeof Status>;
