import type { Channel, ChannelSettings } from "../../core/channel.ts";
import { repoPath, siteUrl } from "../forges/addresses.ts";
import { forgeChannel } from "../forges/forge-channel.ts";
import { gitLoginWith } from "../forges/git-login.ts";
import { Pull, Repository } from "../forges/shapes.ts";
import { githubCi } from "./checks.ts";
import { askCodeOwners } from "./code-owners.ts";
import { githubEvents } from "./events.ts";
import { membersOf } from "./groups.ts";
import { logIn } from "./login.ts";
import { githubMerger } from "./merger.ts";
import { resolveThread, setDraft } from "./mutations.ts";
import { Requests } from "./requests.ts";
import { readReviews } from "./reviews.ts";

export async function connect(settings: ChannelSettings): Promise<Channel> {
  const url = apiUrlOf(siteUrl("github", settings.url ?? "https://github.com", "https://github.example.com"));
  const { api, tokenFor, whoAmI } = logIn(url, settings.env);
  const requests = new Requests(api, settings.label);

  return forgeChannel(
    {
      name: "github",
      title: "GitHub",
      api,
      webUrl: webUrlOf(url),
      whoAmI,
      gitLogin: async (repo) => gitLoginWith(await tokenFor(repo)),
      events: githubEvents(api, requests),
      reviews: (scene, number) => readReviews(api, scene, number),
      requests: (scene, _changed, since, memory) => requests.since(scene, since, memory),
      ...githubCi(api),
      diff: async (repo, number) =>
        api.text(`${repoPath(repo)}/pulls/${number}`, { accept: "application/vnd.github.diff" }),
      async pullsFor(repo, branch) {
        // The repository may have moved to another owner.
        const [owner] = (await api.get(repoPath(repo), Repository)).full_name.split("/");
        return api.all(`${repoPath(repo)}/pulls`, Pull.array(), { state: "all", head: `${owner}:${branch}` });
      },
      // It is null while GitHub works it out.
      hasConflicts: async (_repo, pull) => pull.mergeable === false,
      merger: githubMerger(api),
      resolveThread: (repo, number, first) => resolveThread(api, repo, number, first),
      setDraft: (repo, pull, isDraft) => setDraft(api, repo, pull, isDraft),
      askCodeOwners: (repo, pull) => askCodeOwners(api, repo, pull),
      membersOf: (group, repos, most) => membersOf({ api, whoAmI }, group, repos, most),
      drafts: settings.drafts,
      placeOf: ({ path, line }) => ({ path, line, side: "RIGHT" }),
    },
    settings,
  );
}

/** From the site's address or the API's. GitHub's own hosts have the API on a subdomain, and Enterprise Server under a path. */
export function apiUrlOf(url: string): string {
  const { hostname, pathname } = new URL(url);
  if (pathname !== "/" || hostname.startsWith("api.")) return url;
  return hostname === "github.com" || hostname.endsWith(".ghe.com") ? url.replace("://", "://api.") : `${url}/api/v3`;
}

function webUrlOf(apiUrl: string): string {
  return apiUrl.endsWith("/api/v3") ? apiUrl.slice(0, -"/api/v3".length) : apiUrl.replace("://api.", "://");
}
