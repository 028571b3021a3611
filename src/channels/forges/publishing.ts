// Opens a branch's pull request, and keeps it up to date without undoing what people have changed there.
import { messageOf } from "../../core/errors.ts";
import type { Draft } from "../../core/forge.ts";
import { log } from "../../core/log.ts";
import { repoPath } from "./addresses.ts";
import { Objection } from "./api.ts";
import { describe, redescribe } from "./description.ts";
import type { Dialect } from "./dialect.ts";
import { findMarked, isBy } from "./marker.ts";
import { titleOf } from "./outgoing-text.ts";
import { Pull, Repository } from "./shapes.ts";

/** It makes a draft on Gitea, and stands in for one where GitHub's plan has none. */
const WIP = "WIP: ";

type Keyed = Draft & { key: string };

export async function publish(dialect: Dialect, login: string, repo: string, draft: Keyed): Promise<Pull> {
  const pulls = (await dialect.pullsFor(repo, draft.branch)).filter(
    (pull) => pull.head.ref === draft.branch && !isFork(pull),
  );
  const done = findMarked(pulls, login, draft.key);
  if (done) return done;
  const current = pulls.find(({ state }) => state === "open");
  // Drover may be given somebody's pull request to work on. Its description stays theirs.
  if (current && !isBy(login, current)) return current;

  const pull = await (current ? update(dialect, repo, current, draft) : open(dialect, repo, draft));
  if (isReady(pull) && !(current && isReady(current)))
    await dialect.askCodeOwners?.(repo, pull).catch((error: unknown) => {
      log.warn(`The code owners of ${pull.html_url} were not asked for a review. ${messageOf(error)}`);
    });
  return pull;
}

/** A fork that was deleted leaves no repository. */
export function isFork({ head, base }: Pull): boolean {
  return !head.repo || head.repo.full_name !== base.repo?.full_name;
}

async function open(dialect: Dialect, repo: string, draft: Keyed): Promise<Pull> {
  const base = draft.baseBranch ?? (await dialect.api.get(repoPath(repo), Repository)).default_branch;
  const title = titleOf(draft.title);
  const fields = { title, body: describe(draft.text, draft.key), head: draft.branch, base };
  const create = (more = {}): Promise<Pull> =>
    dialect.api.write("POST", `${repoPath(repo)}/pulls`, Pull, { ...fields, ...more });
  if (!draft.isUnready && !keepsDrafts(dialect, repo)) return create();
  const flagged = dialect.setDraft && (await create({ draft: true }).catch(unlessDraftsAreRefused));
  return flagged ?? create({ title: WIP + title });
}

/** The description is written last, since its marker says that all is done. */
async function update(dialect: Dialect, repo: string, pull: Pull, draft: Keyed): Promise<Pull> {
  const { before, isUnready = false } = draft;
  const isOwnTitle = before !== undefined && bare(pull.title) === bare(titleOf(before.title));
  let hasPrefix = pull.title.startsWith(WIP);
  let isDraft = pull.draft;
  // Only a change of Drover's own verdict moves it, so that a person's choice holds.
  if (isUnready !== (before?.isUnready ?? false) && (isUnready || !keepsDrafts(dialect, repo))) {
    if (dialect.setDraft && Boolean(isDraft) !== isUnready)
      isDraft =
        (await dialect.setDraft(repo, pull, isUnready).then(() => isUnready, unlessDraftsAreRefused)) ?? isDraft;
    hasPrefix = isUnready && (hasPrefix || !isDraft);
  }
  const title = (hasPrefix ? WIP : "") + bare(isOwnTitle ? titleOf(draft.title) : pull.title);
  return dialect.api.write("PATCH", `${repoPath(repo)}/pulls/${pull.number}`, Pull, {
    ...(title !== pull.title && { title }),
    body: redescribe(pull.body, before?.text, draft.text, draft.key),
  });
}

function keepsDrafts({ drafts = [] }: Dialect, repo: string): boolean {
  return drafts.includes("*") || drafts.includes(repo);
}

function isReady({ draft, title }: Pull): boolean {
  return !draft && !title.startsWith(WIP);
}

function bare(title: string): string {
  return title.startsWith(WIP) ? title.slice(WIP.length) : title;
}

function unlessDraftsAreRefused(error: unknown): undefined {
  if (error instanceof Objection && /draft/i.test(error.complaint)) return undefined;
  throw error;
}
