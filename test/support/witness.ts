// Judges landing from outside: the check itself tells a server here which trees it has passed, and git's reflog says where main has been.
import assert from "node:assert/strict";
import { serveOnLoopback } from "./gate.ts";

/** `onCheck` may keep a check waiting. */
export async function startWitness() {
  const server = await serveOnLoopback(async (request) => {
    await witness.onCheck();
    witness.passed.push(new URL(request.url).pathname.slice(1));
    return new Response("");
  });
  const witness = { ...server, port: Number(new URL(server.url).port), passed: [], onCheck() {} };
  return witness;
}

/** The last step of a check. It outlasts a cut cable. */
export const tellWitness = (url) =>
  `until curl -sf --connect-timeout 2 -m 30 "${url}/$(git rev-parse 'HEAD^{tree}')"; do sleep 0.3; done`;

/**
 * Main has only moved forward, to trees that passed, and has each change at most once and only if it is approved.
 * Each of `changes` has a `file` of its own and one commit that bears its `title`. `byPeople` are commits made by hand.
 * Returns those that have landed.
 */
export function verifyLandings(repo, { passed }, changes, byPeople = []) {
  const git = (...args) => repo.git(...args);
  const tips = git("reflog", "--format=%H %T", "main")
    .split("\n")
    .map((line) => line.split(" "))
    .reverse();
  for (const [index, [commit, tree]] of tips.entries()) {
    if (index === 0) continue;
    assert.equal(git("rev-list", tips[index - 1][0], "--not", commit), "", `Main lost commits at ${commit}.`);
    assert.ok(passed.includes(tree) || byPeople.includes(commit), `Main moved to ${commit}, which no check passed.`);
  }
  const files = git("ls-tree", "--name-only", "main").split("\n");
  const landed = changes.filter(({ file }) => files.includes(file));
  assert.deepEqual(
    landed.filter(({ isApproved }) => !isApproved),
    [],
  );
  const subjects = git("log", "--format=%H %s", `${tips[0][0]}..main`)
    .split("\n")
    .flatMap((line) => (line && !byPeople.includes(line.slice(0, 40)) ? line.slice(41) : []));
  assert.deepEqual(subjects.sort(), landed.map(({ title }) => title).sort());
  return landed;
}
