// GitHub's issue events, pull requests and reviews.
import parseDiff from "parse-diff";

export function addColleague(app, kit) {
  const { REPO, repoIn, senderOf, userOf, passOn, answer, pageOf, deliver, now, nextId, refuse } = kit;
  const { asOwner, issueIn, withCommits, pullOf, isMergeable } = kit;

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
    const requested_reviewer = userOf((await c.req.json()).reviewers[0]);
    const actor = senderOf(c);
    return recordEvent(c, { event: "review_requested", actor, review_requester: actor, requested_reviewer });
  });

  app.get(`${REPO}/pulls`, async (c) =>
    answer(c, await Promise.all((await passOn(c)).map((pull) => withCommits(repoIn(c), pull)))),
  );

  app.post(`${REPO}/pulls`, async (c) => {
    const repo = repoIn(c);
    const { head } = await c.req.json();
    if (!(await repo.bare.branches()).has(head)) throw refuse(422, "Validation Failed: head is invalid");
    const open = await asOwner(repo, `/pulls?head=${encodeURIComponent(head)}`);
    if (open.length > 0) throw refuse(422, `A pull request already exists for ${head}`);
    return answer(c, await withCommits(repo, await passOn(c)));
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
    for (const { path, line } of comments) {
      const changes = files.find(({ to }) => to === path)?.chunks.flatMap((chunk) => chunk.changes) ?? [];
      const isShown = changes.some((change) => change.type !== "del" && (change.ln2 ?? change.ln) === line);
      if (!isShown) throw refuse(422, "Line could not be resolved");
    }
    const review = await passOn(c, { ...fields, comments: comments.map((one) => ({ ...one, position: one.line })) });
    const made = await asOwner(repo, `/pulls/${pull_request.number}/reviews/${review.id}/comments`);
    for (const comment of fields.event ? made.map(withLine) : []) {
      deliver(repo, "pull_request_review_comment", { action: "created", comment, pull_request, sender: review.user });
    }
    return answer(c, review);
  });

  const withLine = (comment) => ({ ...comment, line: comment.line ?? comment.position });

  app.get(`${REPO}/pulls/:number/comments`, async (c) => answer(c, (await passOn(c)).map(withLine)));

  return {};
}
