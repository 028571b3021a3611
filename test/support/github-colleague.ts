// GitHub's issue events, reactions, pull requests, review threads and teams.
import parseDiff from "parse-diff";
import { git, WRITERS } from "./forge.ts";

export function addColleague(app, kit) {
  const { REPO, repoOf, repoIn, senderOf, userOf, passOn, answer, pageOf, deliver, now, nextId, refuse } = kit;
  const { asOwner, issueIn, withCommits, pullOf, isMergeable } = kit;

  /** What the emulator does not keep of a repository. */
  function extrasOf(repo) {
    repo.extras ??= {
      places: new Map(),
      resolved: new Set(),
      reactions: new Map(),
      locked: new Set(),
      hasDrafts: true,
    };
    return repo.extras;
  }

  // Only people with write access may comment on a locked issue. This is how it refuses an App.
  app.on(["POST", "PATCH"], `${REPO}/*`, async (c, next) => {
    const { isArchived, locked } = extrasOf(repoIn(c));
    const [, number] = /\/(\d+)\/comments(\/\d+\/replies)?$/.exec(c.req.path) ?? [];
    if (isArchived) throw refuse(403, "Repository was archived so is read-only.");
    if (locked.has(number)) throw refuse(403, "Unable to create comment because issue is locked.");
    await next();
  });

  app.put(`${REPO}/issues/:number/lock`, (c) => {
    extrasOf(repoIn(c)).locked.add(c.req.param("number"));
    return c.body(null, 204);
  });

  // `has_drafts` stands for the owner's plan.
  app.patch(REPO, async (c) => {
    const { archived, has_drafts = true } = await c.req.json();
    Object.assign(extrasOf(repoIn(c)), { isArchived: archived, hasDrafts: has_drafts });
    return answer(c, await passOn(c));
  });

  for (const post of ["issues/:id{\\d+}", "issues/comments/:id", "pulls/comments/:id"])
    app.on(["GET", "POST"], `${REPO}/${post}/reactions`, async (c) => {
      const repo = repoIn(c);
      const path = c.req.path.slice(`/api/v3/repos/${repo.room}`.length, -"/reactions".length);
      await asOwner(repo, path);
      const { reactions } = extrasOf(repo);
      const given = reactions.get(path) ?? [];
      reactions.set(path, given);
      if (c.req.method === "GET") return answer(c, given);
      const reaction = { id: nextId(), content: (await c.req.json()).content, user: senderOf(c) };
      const same = given.find(
        ({ content, user }) => content === reaction.content && user.login === reaction.user.login,
      );
      if (!same) given.push(reaction);
      return answer(c, same ?? reaction);
    });

  app.get(`${REPO}/issues/events`, (c) => answer(c, pageOf(c, repoIn(c).events.toReversed())));

  app.get(`${REPO}/issues/:number{\\d+}`, async (c) => answer(c, (await issueIn(c)) ?? (await passOn(c))));

  app.post(`${REPO}/:kind{issues|pulls}/:number{\\d+}/*`, async (c, next) => {
    await next();
    repoIn(c).changed.set(Number(c.req.param("number")), now());
  });

  async function recordEvent(c, event) {
    const result = await passOn(c);
    repoIn(c).events.push({ id: nextId(), created_at: now(), issue: await issueIn(c), ...event });
    return answer(c, result);
  }

  app.post(`${REPO}/issues/:number/assignees`, async (c) => {
    const assignee = userOf((await c.req.json()).assignees[0]);
    return recordEvent(c, { event: "assigned", actor: assignee, assignee, assigner: senderOf(c) });
  });

  app.post(`${REPO}/pulls/:number/requested_reviewers`, async (c) => {
    const [login] = (await c.req.json()).reviewers ?? [];
    if (!["owner", ...WRITERS].includes(login)) throw refuse(422, "Reviews may only be requested from collaborators.");
    if ((await pullOf(repoIn(c), c.req.param("number"))).user.login === login)
      throw refuse(422, "Review cannot be requested from pull request author.");
    const requested_reviewer = userOf(login);
    const actor = senderOf(c);
    return recordEvent(c, { event: "review_requested", actor, review_requester: actor, requested_reviewer });
  });

  app.post(`${REPO}/issues/:number/labels`, async (c) => {
    const label = { name: (await c.req.json()).labels[0], color: "ededed" };
    return recordEvent(c, { event: "labeled", actor: senderOf(c), label });
  });

  app.get(`${REPO}/contents/:path{.+}`, async (c) => {
    const { path } = c.req.param();
    const text = await git(repoIn(c).bare.path, "show", `${c.req.query("ref") ?? "main"}:${path}`).catch(() => {
      throw refuse(404, "Not Found");
    });
    return c.json({ type: "file", path, encoding: "base64", content: btoa(text).replace(/.{60}/g, "$&\n") });
  });

  const filesOf = async (repo, number) => parseDiff(await repo.bare.diff(await pullOf(repo, number)));

  app.get(`${REPO}/pulls/:number/files`, async (c) => {
    const files = await filesOf(repoIn(c), c.req.param("number"));
    return answer(
      c,
      pageOf(
        c,
        files.map(({ from, to, deleted }) => ({ filename: deleted ? from : to })),
      ),
    );
  });

  /** By their node ids. */
  const pulls = new Map();

  app.get(`${REPO}/pulls`, async (c) =>
    answer(c, await Promise.all((await passOn(c)).map((pull) => withCommits(repoIn(c), pull)))),
  );

  app.post(`${REPO}/pulls`, async (c) => {
    const repo = repoIn(c);
    const { head, draft } = await c.req.json();
    if (draft && !extrasOf(repo).hasDrafts)
      throw refuse(422, "Draft pull requests are not supported in this repository.");
    if (!(await repo.bare.branches()).has(head)) throw refuse(422, "Validation Failed: head is invalid");
    const open = await asOwner(repo, `/pulls?head=${encodeURIComponent(head)}`);
    if (open.length > 0) throw refuse(422, `A pull request already exists for ${head}`);
    const pull = await passOn(c);
    pulls.set(pull.node_id, { repo, number: pull.number });
    return answer(c, await withCommits(repo, pull));
  });

  app.on(["GET", "PATCH"], `${REPO}/pulls/:number{\\d+}`, async (c) => {
    const repo = repoIn(c);
    const pull = await withCommits(repo, await passOn(c));
    if (c.req.header("accept")?.endsWith("diff")) return c.text(await repo.bare.diff(pull));
    return answer(c, { ...pull, mergeable: pull.state === "open" ? await isMergeable(repo, pull) : null });
  });

  // The emulator knows a review's comments only by the old `position`, and sends no webhook for them.
  app.post(`${REPO}/pulls/:number/reviews`, async (c) => {
    const repo = repoIn(c);
    const { comments = [], ...fields } = await c.req.json();
    const pull_request = await pullOf(repo, c.req.param("number"));
    const files = parseDiff(await repo.bare.diff(pull_request));
    const places = comments.map((comment) => placeOf(comment, files));
    const placing = passOn(c, {
      ...fields,
      comments: comments.map(({ path, body, line }) => ({ path, body, position: line })),
    }).then(async (review) => {
      const made = await asOwner(repo, `/pulls/${pull_request.number}/reviews/${review.id}/comments`);
      for (const [index, { id }] of made.entries()) extrasOf(repo).places.set(id, places[index]);
      return { review, made };
    });
    repo.placing = Promise.allSettled([repo.placing, placing]);
    const { review, made } = await placing;
    for (const comment of fields.event ? made.map((each) => withPlace(repo, each)) : []) {
      deliver(repo, "pull_request_review_comment", { action: "created", comment, pull_request, sender: review.user });
    }
    return answer(c, review);
  });

  const withPlace = (repo, comment) => ({
    ...comment,
    ...extrasOf(repo).places.get(comment.in_reply_to_id ?? comment.id),
  });

  function placeOf({ path, line, side = "RIGHT", start_line = null }, files) {
    const isAt = (change) =>
      side === "LEFT"
        ? change.type !== "add" && (change.ln1 ?? change.ln) === line
        : change.type !== "del" && (change.ln2 ?? change.ln) === line;
    const chunk = files.find(({ to }) => to === path)?.chunks.find(({ changes }) => changes.some(isAt));
    if (!chunk) throw refuse(422, "Line could not be resolved");
    const rows = [chunk, ...chunk.changes.slice(0, chunk.changes.findIndex(isAt) + 1)];
    const diff_hunk = rows.map(({ content }) => content).join("\n");
    return { path, line, original_line: line, side, start_line, start_side: start_line && side, diff_hunk };
  }

  app.get(`${REPO}/pulls/:number/comments`, async (c) => {
    const comments = await passOn(c);
    // The emulator lists a comment before its place is known here.
    await repoIn(c).placing;
    return answer(
      c,
      comments.map((comment) => withPlace(repoIn(c), comment)),
    );
  });

  app.on(["GET", "PATCH"], `${REPO}/pulls/comments/:id`, async (c) => answer(c, withPlace(repoIn(c), await passOn(c))));

  app.post(`${REPO}/pulls/:number/comments/:id/replies`, async (c) => {
    const repo = repoIn(c);
    const first = await asOwner(repo, `/pulls/comments/${c.req.param("id")}`);
    if (first.in_reply_to_id) throw refuse(422, "Replies to replies are not supported.");
    const body = { ...(await c.req.json()), path: first.path, position: first.position, in_reply_to_id: first.id };
    // The emulator takes a reply only as a new comment.
    const req = { url: c.req.url.replace(/\/\d+\/replies$/, ""), method: "POST", header: (name) => c.req.header(name) };
    return answer(c, withPlace(repo, await passOn({ req }, body)));
  });

  /** Logins, by `org` or `org/team`. */
  const groups = new Map();

  /** One node a page, so that a reader that does not turn pages shows. */
  function connection(nodes, after) {
    const index = Number(after ?? 0);
    const pageInfo = { hasNextPage: index + 1 < nodes.length, endCursor: String(index + 1) };
    return { nodes: nodes.slice(index, index + 1), pageInfo };
  }

  async function setDraft({ input }, draft) {
    const { repo, number } = pulls.get(input.pullRequestId);
    if (draft && !extrasOf(repo).hasDrafts)
      throw new Error("Draft pull requests are not supported in this repository.");
    await asOwner(repo, `/pulls/${number}`, "PATCH", { draft });
  }

  /** By a field that the query names. */
  const resolvers = {
    convertPullRequestToDraft: (variables) => setDraft(variables, true),
    markPullRequestReadyForReview: (variables) => setDraft(variables, false),
    resolveReviewThread({ input }) {
      const [room, id] = input.threadId.split("#");
      extrasOf(repoOf(room)).resolved.add(Number(id));
    },
    async reviewThreads({ owner, name, number, after }) {
      const repo = repoOf(`${owner}/${name}`);
      const firsts = (await kit.allOf(repo, `/pulls/${number}/comments`)).filter((each) => !each.in_reply_to_id);
      const threads = firsts.map(({ id }) => ({
        id: `${repo.room}#${id}`,
        isResolved: extrasOf(repo).resolved.has(id),
        comments: { nodes: [{ fullDatabaseId: String(id) }] },
      }));
      return { repository: { pullRequest: { reviewThreads: connection(threads, after) } } };
    },
    organization({ org, team, after }, viewer) {
      const logins = groups.get(team ? `${org}/${team}` : org);
      if (!logins && !team) throw new Error(`Could not resolve to an Organization with the login of '${org}'.`);
      const members =
        logins &&
        connection(
          logins.map((login) => ({ login })),
          after,
        );
      return {
        organization: team
          ? { team: members ? { members } : null }
          : { viewerIsAMember: logins.includes(viewer), members },
      };
    },
  };

  app.post("/api/graphql", async (c) => {
    const { query, variables } = await c.req.json();
    const field = Object.keys(resolvers).find((name) => query.includes(`${name}(`));
    try {
      if (!field) throw new Error("The stand-in knows no such field");
      return c.json({ data: (await resolvers[field](variables, senderOf(c).login)) ?? {} });
    } catch ({ message }) {
      return c.json({ data: null, errors: [{ type: "UNPROCESSABLE", message }] });
    }
  });

  return { groups, resolvedThreads: (room) => [...extrasOf(repoOf(room)).resolved] };
}
