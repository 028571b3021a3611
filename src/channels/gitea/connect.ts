// Gitea, and Forgejo, which has the same API.

import { z } from "zod";
import type { Channel, ChannelSettings } from "../../core/channel.ts";
import { requiredSecret } from "../common/env.ts";
import { repoPath, siteUrl } from "../forges/addresses.ts";
import { Api } from "../forges/api.ts";
import { forgeChannel } from "../forges/forge-channel.ts";
import { gitLoginWith } from "../forges/git-login.ts";
import { giteaCi } from "./checks.ts";
import { giteaEvents } from "./events.ts";
import { membersOf } from "./groups.ts";
import { giteaMerger } from "./merger.ts";
import { conflictFinder, pullsLately } from "./pulls.ts";
import { readRequests, readReviews } from "./timeline.ts";

export async function connect(settings: ChannelSettings): Promise<Channel> {
  const webUrl = siteUrl("gitea", settings.url, "https://git.example.com");
  const token = requiredSecret(settings.env, "DROVER_GITEA_TOKEN", "an access token, from Settings → Applications");
  const api = new Api({
    title: "Gitea",
    url: `${webUrl}/api/v1`,
    fullPage: { limit: "50", page: "1" },
    authorize: async () => `token ${token}`,
    remedies: {
      unauthorized: "The token is wrong or was deleted: put a new one in DROVER_GITEA_TOKEN and restart Drover.",
      forbidden:
        "DROVER_GITEA_TOKEN needs write:repository, write:issue and read:user, and its account write access. For `members` it needs read:organization.",
      not_found: "Check the name, and that the account of DROVER_GITEA_TOKEN may see the repository.",
    },
  });

  const hasConflicts = conflictFinder(api);

  return forgeChannel(
    {
      name: "gitea",
      title: "Gitea",
      api,
      webUrl,
      whoAmI: async () => (await api.get("/user", z.object({ login: z.string() }))).login,
      gitLogin: async () => gitLoginWith(token),
      events: giteaEvents(api),
      reviews: (scene, number) => readReviews(api, scene, number),
      requests: (scene, changed, since) => readRequests(api, scene, changed, since, settings.label),
      ...giteaCi(api),
      diff: async (repo, number) => api.text(`${repoPath(repo)}/pulls/${number}.diff`),
      pullsFor: (repo) => pullsLately(api, repo),
      hasConflicts,
      membersOf: (group, _repos, most) => membersOf(api, group, most),
      drafts: settings.drafts,
      merger: giteaMerger(api, hasConflicts),
      placeOf: ({ path, line }) => ({ path, new_position: line }),
    },
    settings,
  );
}
