// GitHub asks code owners for their review by itself, but not in a private repository on its free plan.
import ignore from "ignore";
import { z } from "zod";
import { repoPath } from "../forges/addresses.ts";
import { type Api, objection, unless } from "../forges/api.ts";
import type { Pull } from "../forges/shapes.ts";

const PLACES = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
const MOST_REVIEWERS = 15;

const Asked = z.object({
  requested_reviewers: z.unknown().array().nullish(),
  requested_teams: z.unknown().array().nullish(),
});
const Content = z.object({ content: z.string() }).transform(({ content }) => Buffer.from(content, "base64").toString());

/** Only if nobody has been asked yet, since a team may have handed GitHub's own request to one of its members. */
export async function askCodeOwners(api: Api, repo: string, pull: Pull): Promise<void> {
  const file = await readCodeOwners(api, repo, pull.base.ref);
  if (!file) return;
  const path = `${repoPath(repo)}/pulls/${pull.number}`;
  const changed = (await api.all(`${path}/files`, z.object({ filename: z.string() }).array())).map(
    ({ filename }) => filename,
  );
  const asked = await api.get(path, Asked);
  if (asked.requested_reviewers?.length || asked.requested_teams?.length) return;
  const owners = ownersOf(file, changed).filter((owner) => owner !== pull.user.login.toLowerCase());
  // One who is no collaborator makes GitHub refuse all that are asked together.
  for (const owner of owners.slice(0, MOST_REVIEWERS)) {
    const [, team] = owner.split("/");
    const who = team ? { team_reviewers: [team] } : { reviewers: [owner] };
    await api.write("POST", `${path}/requested_reviewers`, z.unknown(), who).catch(objection(422));
  }
}

/** Logins and `org/team`, in lower case. For each path the last rule that matches counts, even if it names nobody. */
export function ownersOf(file: string, paths: string[]): string[] {
  const rules = file.split("\n").flatMap((line) => {
    const [pattern, ...owners] = line.replace(/(^|\s)#.*/s, "").match(/(?:\\.|\S)+/g) ?? [];
    if (!pattern || /^!|^\\#|\[/.test(pattern)) return [];
    const rule = ignore({ ignorecase: false, allowRelativePaths: true }).add(pattern);
    // Unlike in git, `docs/*` does not reach into the folders in `docs`.
    const matches = (path: string): boolean =>
      rule.ignores(path) && !(pattern.endsWith("/*") && path.includes("/") && rule.ignores(path.replace(/[^/]*$/, "")));
    return { matches, owners: owners.flatMap((owner) => /^@([\w./-]+)$/.exec(owner.toLowerCase())?.[1] ?? []) };
  });
  return [...new Set(paths.flatMap((path) => rules.findLast(({ matches }) => matches(path))?.owners ?? []))];
}

async function readCodeOwners(api: Api, repo: string, ref: string): Promise<string | undefined> {
  for (const place of PLACES) {
    const file = await api
      .get(`${repoPath(repo)}/contents/${place}`, Content, { ref })
      .catch(unless(["not_found"], undefined));
    if (file !== undefined) return file;
  }
  return undefined;
}
