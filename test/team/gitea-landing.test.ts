import { startGitea } from "../support/gitea.ts";
import { testLanding } from "./landing.ts";

testLanding(startGitea, { usesWebhooks: true });
