import { startGitea } from "../support/gitea.ts";
import { testPullRequests } from "./pull-requests.ts";

testPullRequests(startGitea, { usesWebhooks: true, check: "true", isBrief: !process.env.ALL_TESTS });
