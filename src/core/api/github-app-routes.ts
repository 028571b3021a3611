// Creating Drover's GitHub App from a manifest.

import { z } from "zod";
import { type RouteSpec, words } from "./route-spec.ts";

/** Tells GitHub's answer from others that come back to the same page. */
export const APP_STATE_PREFIX = "github-app-";

/** Where the browser is handed over to GitHub. */
export const APP_FORM_PATH = "/connections/github";

const wishes = z.object({
  name: words(34).describe("The name must be unused on GitHub. You can still change it there"),
  organisation: z
    .string()
    .regex(/^\w[\w-]{0,38}$/, "must be the organisation's login, as in its address")
    .optional()
    .describe("Without it, the App belongs to the owner's personal account"),
  url: z
    .url({ protocol: /^https?$/, error: "must be a web address, such as https://github.example.com" })
    .optional()
    .describe("Only for Enterprise"),
  takesWebhooks: z.boolean().default(false).describe("Whether GitHub can reach `publicUrl`"),
  mayChangeWorkflows: z.boolean().default(false),
});

const standing = z.object({
  isGiven: z.boolean().describe("The environment has a login for GitHub, so none can be made here"),
  app: z.object({ name: z.string(), installUrl: z.string() }).optional(),
  url: z.string().optional(),
  publicUrl: z.string().optional(),
});

export type AppWishes = z.infer<typeof wishes>;
export type AppStanding = z.infer<typeof standing>;

export const APP_ROUTES = {
  "GET /github-app": { summary: "The GitHub App that was created in the console", answer: standing, access: "owner" },
  "POST /github-app/drafts": {
    isAudited: true,
    summary: "Begin to create a GitHub App. Open `path` in a browser within an hour",
    body: wishes,
    answer: z.object({ path: z.string() }),
    status: 201,
    access: "owner",
  },
  "POST /github-app": {
    isAudited: true,
    summary: "Connect the App that GitHub has registered, and keep its key in the database",
    body: z.object({ state: words(200), code: z.string().regex(/^[\w-]{1,200}$/, "is not a code of GitHub's") }),
    answer: standing,
    status: 201,
    access: "owner",
  },
} as const satisfies Record<string, RouteSpec>;
