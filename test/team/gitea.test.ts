import { startGitea } from "../support/gitea.ts";
import { testPullRequests } from "./pull-requests.ts";

testPullRequests(startGitea, { usesWebhooks: true, isBrief: !process.env.ALL_TESTS });
