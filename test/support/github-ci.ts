// GitHub's statuses, check runs and Actions.
export function addCi(
  app,
  { REPO, webUrl, repoOf, repoIn, senderOf, userOf, passOn, answer, pageOf, deliver, now, nextId },
) {
  app.post(`${REPO}/statuses/:sha`, async (c) => {
    const repo = repoIn(c);
    const status = { ...(await c.req.json()), id: nextId(), sha: c.req.param("sha"), created_at: now() };
    repo.statuses.push(status);
    const branches = [...(await repo.bare.branchesWhere("--contains", status.sha)).keys()].map((name) => ({ name }));
    deliver(repo, "status", { ...status, branches, sender: senderOf(c) });
    return answer(c, status);
  });

  app.get(`${REPO}/commits/:sha/status`, (c) => {
    const ofCommit = repoIn(c).statuses.filter(({ sha }) => sha === c.req.param("sha"));
    return answer(c, { statuses: pageOf(c, [...new Map(ofCommit.map((one) => [one.context, one])).values()]) });
  });

  // The emulator takes a check run for any commit, but lists them only for commits of its own making.
  app.post(`${REPO}/check-runs`, async (c) => {
    const repo = repoIn(c);
    const run = await passOn(c);
    repo.checkRuns = [...(repo.checkRuns ?? []), run];
    const check_run = { ...run, check_suite: { head_branch: await branchAt(repo, run.head_sha) } };
    deliver(repo, "check_run", { action: run.conclusion ? "completed" : "created", check_run, sender: senderOf(c) });
    return answer(c, run);
  });

  app.get(`${REPO}/commits/:sha/check-runs`, (c) => {
    const runs = (repoIn(c).checkRuns ?? []).filter(({ head_sha }) => head_sha === c.req.param("sha"));
    return answer(c, { check_runs: pageOf(c, runs) });
  });

  const branchAt = async (repo, commit) =>
    [...(await repo.bare.branchesWhere("--points-at", commit)).keys()][0] ?? null;
  const runIn = (c) => repoIn(c).runs.find(({ run }) => run.id === Number(c.req.param("run")));

  app.get(`${REPO}/actions/runs`, (c) => {
    const runs = repoIn(c).runs.map(({ run }) => run);
    const ofCommit = runs.filter(({ head_sha }) => head_sha === c.req.query("head_sha"));
    return answer(c, { workflow_runs: pageOf(c, ofCommit.toReversed()) });
  });

  app.get(`${REPO}/actions/runs/:run/jobs`, (c) => answer(c, { jobs: [runIn(c).job] }));

  app.get(`${REPO}/check-runs/:job/annotations`, (c) => {
    const { annotations } = repoIn(c).runs.find(({ job }) => job.id === Number(c.req.param("job")));
    return answer(c, annotations);
  });

  app.get(`${REPO}/actions/jobs/:job/logs`, (c) =>
    c.redirect(`${webUrl}/logs/${repoIn(c).room}/${c.req.param("job")}`),
  );

  app.post(`${REPO}/actions/runs/:run/rerun-failed-jobs`, (c) => {
    const { run, job } = runIn(c);
    for (const again of [run, job]) Object.assign(again, { status: "queued", conclusion: null });
    run.run_attempt += 1;
    return c.body(null, 201);
  });

  async function runWorkflow(room, login, { commit, name, job, conclusion, log }) {
    const repo = repoOf(room);
    const id = nextId();
    // GitHub calls a job that runs out of time cancelled, and its run too.
    const isLate = conclusion === "timed_out";
    const result = {
      status: "completed",
      conclusion: isLate ? "cancelled" : conclusion,
      html_url: `${webUrl}/${room}/actions/runs/${id}`,
    };
    const run = {
      ...result,
      id,
      name,
      workflow_id: repo.runs.find((other) => other.run.name === name)?.run.workflow_id ?? id,
      event: "push",
      run_attempt: 1,
      head_sha: commit,
      head_branch: await branchAt(repo, commit),
      head_repository: { full_name: room },
      updated_at: now(),
    };
    const jobId = nextId();
    const times = { started_at: new Date(Date.now() - 600_000).toISOString(), completed_at: now() };
    const check_run_url = `${webUrl}/api/v3/repos/${room}/check-runs/${jobId}`;
    const message = isLate ? "The job has exceeded the maximum execution time of 10m0s" : "The operation was canceled.";
    const annotations = result.conclusion === "cancelled" ? [{ message }] : [];
    repo.runs.push({ run, job: { ...result, ...times, id: jobId, name: job, check_run_url }, log, annotations });
    deliver(repo, "workflow_run", { action: "completed", workflow_run: { ...run }, sender: userOf(login) });
    return run;
  }

  /** A ruleset's required checks. */
  function requireChecks(room, names) {
    const required_status_checks = names.map((context) => ({ context }));
    const parameters = { required_status_checks, strict_required_status_checks_policy: false };
    repoOf(room).rules = [{ type: "required_status_checks", parameters }];
  }

  return { runWorkflow, requireChecks };
}
