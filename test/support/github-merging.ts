// How the test GitHub merges: branch protection, auto-merge and the merge queue, written from GitHub's documents.

const REPO = "/api/v3/repos/:owner/:name";
const METHODS = { merge: "allow_merge_commit", squash: "allow_squash_merge", rebase: "allow_rebase_merge" };
const ADMIN = "owner";

let lastEvent = 9_000_000;

export function addMerging(app, { repoOf, repoIn, senderOf, asOwner, pullOf, isMergeable, land, answer, refuse }) {
  const ruleOf = (repo, pull) => repo.protections.get(pull.base.ref) ?? {};
  const keyOf = (repo, number) => `${repo.room}#${number}`;
  /** Each holds the method and who asked for it. */
  const [autoMerges, queued] = [new Map(), new Map()];
  /** How the queue has last dropped each, and its head then. */
  const removals = new Map();

  async function reviewDecisionOf(repo, pull) {
    const required = ruleOf(repo, pull).required_pull_request_reviews?.required_approving_review_count;
    if (!required) return null;
    const reviews = (await asOwner(repo, `/pulls/${pull.number}/reviews`)).filter(({ state }) => state !== "COMMENTED");
    const verdicts = [...new Map(reviews.map(({ user, state }) => [user.login, state])).values()];
    if (verdicts.includes("CHANGES_REQUESTED")) return "CHANGES_REQUESTED";
    return verdicts.length >= required ? "APPROVED" : "REVIEW_REQUIRED";
  }

  async function statusOf(repo, pull) {
    if (pull.state !== "open") return "UNKNOWN";
    if (!(await isMergeable(repo, pull))) return "DIRTY";
    const { strict, contexts = [] } = ruleOf(repo, pull).required_status_checks ?? {};
    if (strict && (await repo.bare.isBehind(pull))) return "BEHIND";
    const ofHead = repo.statuses.filter(({ sha }) => sha === pull.head.sha);
    const states = new Map(ofHead.map(({ context, state }) => [context, state]));
    const isReviewed = ((await reviewDecisionOf(repo, pull)) ?? "APPROVED") === "APPROVED";
    if (pull.draft || !isReviewed || contexts.some((name) => states.get(name) !== "success")) return "BLOCKED";
    return [...states.values()].every((state) => state === "success") ? "CLEAN" : "UNSTABLE";
  }

  const areRulesMet = async (repo, pull) => ["CLEAN", "UNSTABLE"].includes(await statusOf(repo, pull));

  async function allows(repo, pull, method) {
    if (method === "merge" && ruleOf(repo, pull).required_linear_history) return false;
    return (await asOwner(repo, ""))[METHODS[method]];
  }

  // `merge_queue` is no part of GitHub's request, where a ruleset or the web page turns it on.
  app.put(`${REPO}/branches/:branch/protection`, async (c) => {
    repoIn(c).protections.set(c.req.param("branch"), await c.req.json());
    return answer(c, {});
  });

  app.get(`${REPO}/branches/:branch/protection/restrictions`, (c) => {
    const { restrictions } = repoIn(c).protections.get(c.req.param("branch")) ?? {};
    if (!restrictions || senderOf(c).login !== ADMIN) throw refuse(404, "Not Found");
    return answer(c, { users: restrictions.users.map((login) => ({ login })), teams: [] });
  });

  app.get(`${REPO}/branches/:branch`, async (c, next) => {
    const [repo, name] = [repoIn(c), c.req.param("branch")];
    const contexts = repo.protections.get(name)?.required_status_checks?.contexts;
    if (!contexts) return next();
    const protection = { required_status_checks: { enforcement_level: "non_admins", contexts, checks: [] } };
    return answer(c, { name, commit: { sha: (await repo.bare.branches()).get(name) }, protected: true, protection });
  });

  app.get(`${REPO}/rules/branches/:branch`, (c) => answer(c, repoIn(c).rules ?? []));

  // The emulator says "push" where GitHub says "write".
  app.get(`${REPO}/collaborators/:login/permission`, async (c) => {
    const { role_name } = await asOwner(repoIn(c), `/collaborators/${c.req.param("login")}/permission`);
    return answer(c, { permission: role_name, role_name });
  });

  app.put(`${REPO}/pulls/:number/merge`, async (c) => {
    const [repo, sender] = [repoIn(c), senderOf(c)];
    const { sha, merge_method: method = "merge" } = await c.req.json();
    const pull = await pullOf(repo, c.req.param("number"));
    if (sender.login === "stranger") throw refuse(404, "Not Found");
    if (pull.state !== "open" || pull.draft) throw refuse(405, "Pull Request is not mergeable");
    if (sha && sha !== pull.head.sha) throw refuse(409, "Head branch was modified. Review and try the merge again.");
    if (!(await allows(repo, pull, method))) throw refuse(405, `${method} merges are not allowed on this repository.`);
    const rule = ruleOf(repo, pull);
    // An admin gets past the rules without asking to.
    if (sender.login !== ADMIN || rule.enforce_admins) {
      if (rule.merge_queue) throw refuse(405, "Changes must be made through the merge queue");
      if (!(await areRulesMet(repo, pull))) throw refuse(405, "The branch's rules are not met.");
    }
    return answer(c, { merged: true, sha: await land(repo, pull, method, sender) });
  });

  /** Each returns what GitHub objects, if anything. */
  const mutations = {
    async enablePullRequestAutoMerge(repo, pull, key, sender, { mergeMethod = "MERGE" }) {
      const method = mergeMethod.toLowerCase();
      if (!(await asOwner(repo, "")).allow_auto_merge) return "Auto merge is not allowed for this repository";
      if (!(await allows(repo, pull, method))) return "Merge method is not allowed on this repository";
      if (await areRulesMet(repo, pull)) return "Pull request is in clean status";
      autoMerges.set(key, { repo, number: pull.number, method, sender });
    },
    disablePullRequestAutoMerge: (_repo, _pull, key) => !autoMerges.delete(key) && "Can't disable auto-merge",
    async enqueuePullRequest(repo, pull, key, sender) {
      if (!ruleOf(repo, pull).merge_queue) return "Merge queues are not enabled for this branch";
      if (queued.has(key)) return "Pull request is already in the queue";
      if (!(await areRulesMet(repo, pull))) return "Pull request has not met the branch's rules";
      queued.set(key, { repo, number: pull.number, method: "merge", sender });
    },
    dequeuePullRequest: (_repo, _pull, key) => !queued.delete(key) && "Pull request is not in the queue",
  };

  // It reads only which mutation is meant, and answers every query with the same fields.
  app.post("/api/graphql", async (c, next) => {
    const { query, variables } = await c.req.json();
    if (!["mergeStateStatus", "timelineItems", ...Object.keys(mutations)].some((name) => query.includes(name)))
      return next();
    if (!variables.input) return c.json({ data: { repository: await stateOf(variables) } });
    const [, name] = query.match(/\{\s*(\w+)\(/);
    const { input } = variables;
    const key = name === "dequeuePullRequest" ? input.id : input.pullRequestId;
    const [room, number] = key.split("#");
    const pull = await pullOf(repoOf(room), number);
    const isStale = input.expectedHeadOid && input.expectedHeadOid !== pull.head.sha;
    const message = isStale ? "Head was modified" : await mutations[name](repoOf(room), pull, key, senderOf(c), input);
    return c.json(message ? { data: { [name]: null }, errors: [{ type: "UNPROCESSABLE", message }] } : { data: {} });
  });

  function lastItemOf(key, pull) {
    const { head, item } = removals.get(key) ?? {};
    if (queued.has(key)) return { __typename: "AddedToMergeQueueEvent" };
    return head === pull.head.sha ? item : { __typename: "PullRequestCommit" };
  }

  async function drop(key, { repo, number }, commit) {
    const pull = await pullOf(repo, number);
    const createdAt = new Date().toISOString().replace(/\.\d+/, "");
    const [reason, beforeCommit] = commit ? ["failed_checks", { oid: commit }] : ["manual", null];
    const item = { __typename: "RemovedFromMergeQueueEvent", createdAt, reason, beforeCommit };
    removals.set(key, { head: pull.head.sha, item });
    const issue = { number: Number(number), state: "open", created_at: pull.created_at, updated_at: pull.updated_at };
    repo.events.push({ id: ++lastEvent, event: "removed_from_merge_queue", created_at: createdAt, issue });
  }

  async function stateOf({ owner, name, number }) {
    const repo = repoOf(`${owner}/${name}`);
    const [settings, pull, id] = [await asOwner(repo, ""), await pullOf(repo, number), keyOf(repo, number)];
    const rule = ruleOf(repo, pull);
    return {
      autoMergeAllowed: settings.allow_auto_merge,
      squashMergeAllowed: settings.allow_squash_merge,
      rebaseMergeAllowed: settings.allow_rebase_merge,
      mergeCommitAllowed: settings.allow_merge_commit,
      pullRequest: {
        id,
        url: pull.html_url,
        state: pull.merged_at ? "MERGED" : pull.state.toUpperCase(),
        timelineItems: { nodes: [lastItemOf(id, pull)] },
        headRefOid: pull.head.sha,
        mergeStateStatus: await statusOf(repo, pull),
        reviewDecision: await reviewDecisionOf(repo, pull),
        isMergeQueueEnabled: Boolean(rule.merge_queue),
        isInMergeQueue: queued.has(id),
        autoMergeRequest: autoMerges.has(id) ? { enabledAt: pull.updated_at } : null,
        baseRef: { refUpdateRule: { requiresLinearHistory: Boolean(rule.required_linear_history) } },
      },
    };
  }

  // Auto-merge outlasts a push by anybody who may write, as it does on GitHub.
  app.post(`${REPO}/*`, async (c, next) => {
    await next();
    for (const [key, asked] of [...autoMerges].filter(([, { repo }]) => repo === repoIn(c))) {
      const { repo, number, method, sender } = asked;
      const pull = await pullOf(repo, number);
      if (!(await areRulesMet(repo, pull)) || !autoMerges.delete(key)) continue;
      if (ruleOf(repo, pull).merge_queue) queued.set(key, asked);
      else await land(repo, pull, method, sender);
    }
  });

  /** The queue ends. With `failedOn`, its own commit has failed, and else a person has emptied it. Resolves to the numbers that were in it. */
  return async function runMergeQueue(room, hasPassed, failedOn = undefined) {
    const entries = [...queued].filter(([, { repo }]) => repo.room === room);
    for (const [key, { repo, number, method, sender }] of entries) {
      if (hasPassed) await land(repo, await pullOf(repo, number), method, sender);
      queued.delete(key);
      if (!hasPassed) await drop(key, { repo, number }, failedOn);
    }
    return entries.map(([, { number }]) => number);
  };
}
