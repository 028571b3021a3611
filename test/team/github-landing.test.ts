import { startGitHub } from "../support/github.ts";
import { testLanding } from "./landing.ts";

testLanding(startGitHub, { usesWebhooks: false });
