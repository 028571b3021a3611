import parseDiff from "parse-diff";
import type { Forge, PullRequest, Review } from "../../core/forge.ts";
import { paragraphs } from "../../core/text.ts";
import { repoPath } from "./addresses.ts";
import { unless } from "./api.ts";
import { accountOf, isPublic } from "./arrivals.ts";
import type { Dialect } from "./dialect.ts";
import type { Identity } from "./identity.ts";
import { findMarked, marked } from "./marker.ts";
import { merge } from "./merging.ts";
import { onePost, titleOf } from "./outgoing-text.ts";
import { isFork, publish } from "./publishing.ts";
import { Issue, Pull, Repository, Written } from "./shapes.ts";

// How far back an issue is looked for that an earlier attempt may have filed.
const LATEST_ISSUES = 200;

export function forgeOf(dialect: Dialect, identity: Identity): Forge {
  const { api, webUrl, gitLogin, diff } = dialect;
  const repositoryOf = (repo: string): Promise<Repository> => api.get(repoPath(repo), Repository);

  return {
    webUrl,
    gitLogin,
    diff,
    ...dialect.ci,
    mayMerge: dialect.merger.mayMerge,
    cancelMerge: dialect.merger.cancelMerge,
    merge: (repo, number, order) => merge(dialect, repo, number, order),

    isPublic: async (repo) => isPublic(await repositoryOf(repo)),

    async pullRequest(repo, number) {
      const pull = await api.get(`${repoPath(repo)}/pulls/${number}`, Pull);
      const hasConflicts = pull.state === "open" && (await dialect.hasConflicts(repo, pull));
      return { ...pullRequestOf(pull, await identity.login()), hasConflicts };
    },

    async publish(repo, draft) {
      const login = await identity.login();
      return pullRequestOf(await publish(dialect, login, repo, draft), login);
    },

    async membersOf(group, repos, most) {
      const own = await identity.login();
      const logins = (await dialect.membersOf(group, repos, most + 1)).map((login) => login.toLowerCase());
      return logins.filter((login) => login !== own);
    },

    async retarget(repo, number, from, to) {
      const path = `${repoPath(repo)}/pulls/${number}`;
      const pull = await api.get(path, Pull);
      const isDue = pull.state === "open" && pull.base.ref === from;
      return (isDue ? await api.write("PATCH", path, Pull, { base: to }) : pull).base.ref;
    },

    async fileIssue(repo, { key, title, text }) {
      const path = `${repoPath(repo)}/issues`;
      const latest = await api.all(path, Issue.array(), { state: "all" }, LATEST_ISSUES);
      const issue =
        findMarked(latest, await identity.login(), key) ??
        (await api.write("POST", path, Issue, { title: titleOf(title), body: marked(onePost(text), key) }));
      return issue.html_url;
    },

    async review(repo, number, { key, text, comments }) {
      const path = `${repoPath(repo)}/pulls/${number}/reviews`;
      const done = findMarked(await api.all(path, Written.array()), await identity.login(), key);
      if (done) return done.html_url;

      const isInDiff = linesOf(await diff(repo, number).catch(unless(["too_large"], "")));
      const elsewhere = comments.filter((comment) => !isInDiff(comment));
      const body = paragraphs(text, ...elsewhere.map(({ path, line, text }) => `\`${path}:${line}\`\n\n${text}`));
      const review = await api.write("POST", path, Written, {
        event: "COMMENT",
        body: marked(onePost(body), key),
        comments: comments
          .filter(isInDiff)
          .map((comment) => ({ ...dialect.placeOf(comment), body: marked(onePost(comment.text), key) })),
      });
      return review.html_url;
    },
  };
}

function pullRequestOf(pull: Pull, login: string): PullRequest {
  return {
    number: pull.number,
    url: pull.html_url,
    state: pull.merged_at ? "merged" : pull.state === "open" ? "open" : "closed",
    author: accountOf(pull.user, { login }),
    branch: pull.head.ref,
    head: pull.head.sha,
    baseBranch: pull.base.ref,
    isFork: isFork(pull),
    hasConflicts: false,
    // Of an open one, GitHub names its trial merge.
    mergeCommit: (pull.merged_at && pull.merge_commit_sha) || undefined,
  };
}

/** One comment on a line outside the diff makes GitHub refuse the whole review. */
function linesOf(diff: string): (comment: Review["comments"][number]) => boolean {
  const files = parseDiff(diff);
  return ({ path, line }) =>
    files
      .filter(({ to }) => to === path)
      .flatMap(({ chunks }) => chunks)
      .some(({ newStart, newLines }) => line >= newStart && line < newStart + newLines);
}
