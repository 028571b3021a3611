// Who is in an organisation, or in a team with the teams below it.
import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import { repoPath } from "../forges/addresses.ts";
import { Repository } from "../forges/shapes.ts";
import type { Login } from "./login.ts";
import { PageInfo } from "./mutations.ts";

const PAGE = "(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { login } }";
const OF_ORG = `query($org: String!, $after: String) { organization(login: $org) { viewerIsAMember members: membersWithRole${PAGE} } }`;
const OF_TEAM = `query($org: String!, $team: String!, $after: String) { organization(login: $org) { team(slug: $team) { members${PAGE} } } }`;

const Members = z.object({ pageInfo: PageInfo, nodes: z.object({ login: z.string() }).array() });
const Answer = z.object({
  organization: z.object({
    viewerIsAMember: z.boolean().optional(),
    members: Members.optional(),
    team: z.object({ members: Members }).nullish(),
  }),
});

/**
 * Anybody can take the name that an organisation has given up, and its public members show to all. So an organisation
 * counts only if Drover's account is in it, or its App is installed there. Teams show to no outsider anyway.
 */
export async function membersOf(
  { api, whoAmI }: Pick<Login, "api" | "whoAmI">,
  group: string,
  repos: string[],
  most: number,
): Promise<string[]> {
  const [org, team] = group.split("/");
  const isOfOrg = (repo: string): boolean => repo.toLowerCase().startsWith(`${org}/`);
  const repo = repos.find(isOfOrg) ?? repos[0];
  if (!repo) throw new Refusal("not_found", `Drover has no repository on GitHub. Add one of ${org}'s under \`repos\`.`);
  const isInstalled = async (): Promise<boolean> =>
    (await whoAmI()).endsWith("[bot]") && isOfOrg((await api.get(repoPath(repo), Repository)).full_name);

  const logins: string[] = [];
  let after: string | null = null;
  do {
    const answer: z.infer<typeof Answer> = await api.graphql(repoPath(repo), Answer, team ? OF_TEAM : OF_ORG, {
      org,
      team,
      after,
    });
    const { viewerIsAMember, members, team: found } = answer.organization;
    if (!team && !after && !viewerIsAMember && !(await isInstalled()))
      throw new Refusal(
        "forbidden",
        `Drover is not in ${org} on GitHub. Check that the name is still yours. Then add Drover's account to it, or install the App on one of its repositories under \`repos\`.`,
      );
    const page = members ?? found?.members;
    if (!page)
      throw new Refusal(
        "not_found",
        `GitHub shows Drover no team ${group}. Check its slug, and that Drover may read the organisation's members.`,
      );
    logins.push(...page.nodes.map(({ login }) => login));
    after = page.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
  } while (after && logins.length <= most);
  return logins;
}
