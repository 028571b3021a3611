// Gitea cannot be asked whether its rules are met. It holds an admin to them too, unless it is sent `force_merge`.
import { z } from "zod";
import type { MergeOutcome } from "../../core/forge.ts";
import { repoPath } from "../forges/addresses.ts";
import { type Api, Objection, objection, unless } from "../forges/api.ts";
import type { Dialect, Merger } from "../forges/dialect.ts";
import { isListed, noMethod, refused } from "../forges/merging.ts";
import { Pull, User } from "../forges/shapes.ts";

const Methods = z
  .object({ allow_squash_merge: z.boolean(), allow_rebase: z.boolean(), allow_merge_commits: z.boolean() })
  .transform((repo) => ({
    squash: repo.allow_squash_merge,
    rebase: repo.allow_rebase,
    merge: repo.allow_merge_commits,
  }));
const Permission = z.object({ permission: z.string() });
/** Only an admin is told the rule's name. */
const Branch = z.object({
  protected: z.boolean(),
  user_can_merge: z.boolean(),
  effective_branch_protection_name: z.string().nullish(),
});
const Rule = z.object({
  enable_merge_whitelist: z.boolean(),
  merge_whitelist_usernames: z.string().array().nullish(),
  merge_whitelist_teams: z.string().array().nullish(),
});

// These two have the same status as any rule that is not met, so only their words tell them apart.
const IS_BEHIND = /behind the base/i;
const IS_CHECKING = /try again later/i;

export function giteaMerger(api: Api, hasConflicts: Dialect["hasConflicts"]): Merger {
  const branchOf = (repo: string, branch: string): Promise<z.infer<typeof Branch>> =>
    api.get(`${repoPath(repo)}/branches/${encodeURIComponent(branch)}`, Branch);

  /** Only an admin may ask for another's permission. Outside an organisation, the assignees are those who may write. */
  async function mayWrite(repo: string, login: string): Promise<boolean | undefined> {
    const asked = await api
      .get(`${repoPath(repo)}/collaborators/${encodeURIComponent(login)}/permission`, Permission)
      .catch(objection(403, 404));
    if (!(asked instanceof Objection)) return ["write", "admin", "owner"].includes(asked.permission);
    if (asked.status === 404) return false;
    const assignees = await api.get(`${repoPath(repo)}/assignees`, User.array());
    if (!assignees.some((user) => user.login.toLowerCase() === login)) return false;
    const teams = await api.get(`${repoPath(repo)}/teams`, z.unknown()).catch(objection(403, 405));
    return teams instanceof Objection && teams.status === 405 ? true : undefined;
  }

  return {
    async mayMerge(repo, branch, login) {
      const isWriter = await mayWrite(repo, login);
      if (!isWriter) return isWriter;
      const { protected: isProtected, effective_branch_protection_name: name } = await branchOf(repo, branch);
      // Its rule may let only some people merge.
      if (!name) return isProtected ? undefined : true;
      const rule = await api.get(`${repoPath(repo)}/branch_protections/${encodeURIComponent(name)}`, Rule);
      return (
        !rule.enable_merge_whitelist || isListed(login, rule.merge_whitelist_usernames, rule.merge_whitelist_teams)
      );
    },

    async merge(repo, pull, { head, branch, methods }): Promise<MergeOutcome | undefined> {
      if (!pull.mergeable) return (await hasConflicts(repo, pull)) ? { is: "conflicts" } : undefined;
      if (!(await branchOf(repo, branch)).user_can_merge)
        return refused(
          `Drover's account may not merge into ${branch}. Allow that in the branch's protection, or merge it on Gitea.`,
        );
      const allowed = await api.get(repoPath(repo), Methods);
      const method = methods.find((each) => allowed[each]);
      if (!method) return noMethod("Gitea");
      const ask = (more = {}): Promise<unknown> =>
        api
          .write("POST", `${repoPath(repo)}/pulls/${pull.number}/merge`, z.unknown(), {
            Do: method,
            head_commit_id: head,
            ...more,
          })
          .catch(objection(405, 409));

      const answer = await ask();
      if (!(answer instanceof Objection)) return { is: "merged" };
      if (IS_BEHIND.test(answer.complaint)) return { is: "behind" };
      if (IS_CHECKING.test(answer.complaint)) return undefined;
      const now = await api.get(`${repoPath(repo)}/pulls/${pull.number}`, Pull);
      if (now.state !== "open" || now.head.sha !== head || now.base.sha !== pull.base.sha) return undefined;
      if (answer.status === 409) return { is: "conflicts" };
      // It schedules only what waits for the branch's rules, and answers 409 if it has done so before.
      const later = await ask({ merge_when_checks_succeed: true });
      if (later instanceof Objection && later.status === 405)
        return IS_CHECKING.test(later.complaint) ? undefined : refused(later.message);
      return { is: "waiting", text: `Gitea says "${answer.complaint}"`, isScheduled: true };
    },

    async cancelMerge(repo, number) {
      await api
        .write("DELETE", `${repoPath(repo)}/pulls/${number}/merge`, z.unknown())
        .catch(unless(["not_found"], null));
    },
  };
}
