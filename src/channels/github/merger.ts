// GitHub lets an admin's token merge past the rules without being asked to. So nothing is merged until it calls them met.

import { z } from "zod";
import type { MergeOutcome } from "../../core/forge.ts";
import type { Habit } from "../../core/landing.ts";
import { repoPath } from "../forges/addresses.ts";
import { type Api, Objection, objection, unless } from "../forges/api.ts";
import type { Merger } from "../forges/dialect.ts";
import { isListed, noMethod, refused } from "../forges/merging.ts";
import { Pull, User } from "../forges/shapes.ts";
import { removalOf } from "./merge-queue.ts";
import { mutate } from "./mutations.ts";
import { rulesOf } from "./rules.ts";

const STATE = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    autoMergeAllowed squashMergeAllowed rebaseMergeAllowed mergeCommitAllowed
    pullRequest(number: $number) {
      id headRefOid mergeStateStatus reviewDecision isMergeQueueEnabled isInMergeQueue
      autoMergeRequest { enabledAt }
      baseRef { refUpdateRule { requiresLinearHistory } }
    }
  }
}`;

const State = z.object({
  autoMergeAllowed: z.boolean(),
  squashMergeAllowed: z.boolean(),
  rebaseMergeAllowed: z.boolean(),
  mergeCommitAllowed: z.boolean(),
  pullRequest: z.object({
    id: z.string(),
    headRefOid: z.string(),
    mergeStateStatus: z.string(),
    reviewDecision: z.string().nullable(),
    isMergeQueueEnabled: z.boolean(),
    isInMergeQueue: z.boolean(),
    autoMergeRequest: z.object({}).nullable(),
    baseRef: z.object({ refUpdateRule: z.object({ requiresLinearHistory: z.boolean() }).nullable() }).nullable(),
  }),
});
type State = z.infer<typeof State>;

const Restrictions = z.object({ users: User.array(), teams: z.unknown().array() });

/** `UNSTABLE` means that a check has not passed which is not required. */
const RULES_ARE_MET = ["CLEAN", "HAS_HOOKS", "UNSTABLE"];
const REVIEWS: Record<string, string> = {
  REVIEW_REQUIRED: "GitHub requires an approving review",
  CHANGES_REQUESTED: "a reviewer has requested changes",
};
const IN_QUEUE: MergeOutcome = { is: "waiting", text: "it is in GitHub's merge queue", isScheduled: true };

export function githubMerger(api: Api): Merger {
  async function stateOf(repo: string, number: number): Promise<State> {
    const [owner, name] = repo.split("/");
    return (await api.graphql(repoPath(repo), z.object({ repository: State }), STATE, { owner, name, number }))
      .repository;
  }

  async function allowedMethods(repo: string, branch: string, state: State): Promise<Habit[]> {
    const rules = await rulesOf(api, repo, branch);
    const isLinear =
      state.pullRequest.baseRef?.refUpdateRule?.requiresLinearHistory ||
      rules.some(({ type }) => type === "required_linear_history");
    const allowed = {
      squash: state.squashMergeAllowed,
      rebase: state.rebaseMergeAllowed,
      merge: state.mergeCommitAllowed && !isLinear,
    };
    return (Object.keys(allowed) as Habit[]).filter(
      (method) =>
        allowed[method] && rules.every(({ parameters }) => parameters?.allowed_merge_methods?.includes(method) ?? true),
    );
  }

  return {
    async mayMerge(repo, branch, login) {
      const path = `${repoPath(repo)}/collaborators/${encodeURIComponent(login)}/permission`;
      const { permission } = await api
        .get(path, z.object({ permission: z.string() }))
        .catch(unless(["not_found"], { permission: "none" }));
      if (permission !== "write") return permission === "admin";
      // Only an admin is told who alone may push to a branch.
      const only = await api
        .get(`${repoPath(repo)}/branches/${encodeURIComponent(branch)}/protection/restrictions`, Restrictions)
        .catch(unless(["not_found", "forbidden"], undefined));
      return (
        !only ||
        isListed(
          login,
          only.users.map((user) => user.login),
          only.teams,
        )
      );
    },

    async merge(repo, { number }, { head, branch, methods, wasScheduled }): Promise<MergeOutcome | undefined> {
      const state = await stateOf(repo, number);
      const { id, headRefOid, mergeStateStatus: status, reviewDecision, ...pull } = state.pullRequest;
      if (pull.isInMergeQueue) return IN_QUEUE;
      if (headRefOid !== head || status === "UNKNOWN") return undefined;
      if (status === "DIRTY") return { is: "conflicts" };
      if (status === "BEHIND") return { is: "behind" };
      // Asking again would overrule a person, or put what fails there back into the queue for ever.
      if (wasScheduled && !pull.autoMergeRequest) {
        const removal = pull.isMergeQueueEnabled ? await removalOf(api, repo, number) : undefined;
        return refused(removal?.text ?? "Its auto-merge was turned off. Its pull request says why.");
      }
      const allowed = await allowedMethods(repo, branch, state);
      const method = methods.find((each) => allowed.includes(each));
      if (!method) return noMethod("GitHub");

      const pinned = { pullRequestId: id, expectedHeadOid: head };
      const review = REVIEWS[reviewDecision ?? ""];
      if (review || !RULES_ARE_MET.includes(status)) {
        const text = review ?? `a required check or another rule of ${branch} is not met yet`;
        if (pull.autoMergeRequest || !(state.autoMergeAllowed || pull.isMergeQueueEnabled))
          return { is: "waiting", text, isScheduled: pull.autoMergeRequest !== null };
        const input = { ...pinned, mergeMethod: method.toUpperCase() };
        const answer = await mutate(api, repo, "enablePullRequestAutoMerge", input).catch(objection(200));
        return { is: "waiting", text, isScheduled: !(answer instanceof Objection) };
      }
      if (pull.isMergeQueueEnabled) {
        await mutate(api, repo, "enqueuePullRequest", pinned);
        return IN_QUEUE;
      }
      const path = `${repoPath(repo)}/pulls/${number}`;
      const answer = await api
        .write("PUT", `${path}/merge`, z.unknown(), { sha: head, merge_method: method })
        .catch(objection(405, 409));
      if (!(answer instanceof Objection)) return { is: "merged" };
      const now = await api.get(path, Pull);
      return answer.status === 405 && now.mergeable ? refused(answer.message) : undefined;
    },

    async cancelMerge(repo, number) {
      const { id, autoMergeRequest } = (await stateOf(repo, number)).pullRequest;
      if (autoMergeRequest) await mutate(api, repo, "disablePullRequestAutoMerge", { pullRequestId: id });
      // Its auto-merge may have put it into the queue just now.
      if ((await stateOf(repo, number)).pullRequest.isInMergeQueue)
        await mutate(api, repo, "dequeuePullRequest", { id });
    },
  };
}
