// Signing in to tool servers from the console.

import { z } from "zod";
import { listOf, type RouteSpec, words } from "./route-spec.ts";

export const TOOL_SERVER_ROUTES = {
  "GET /tool-servers": {
    summary: "The tool servers that may ask for a sign-in",
    answer: listOf(z.object({ name: z.string() })),
    access: "owner",
  },
  "GET /tool-servers/:name": {
    summary: "Connect to a tool server, and report the result",
    answer: z.object({
      state: z.enum(["ready", "needs-sign-in", "failed"]),
      hasSignIn: z.boolean().describe("One is stored, whether or not it still works"),
      text: z.string(),
    }),
    access: "owner",
  },
  "POST /tool-servers/:name/sign-in": {
    summary: "Begin a sign-in to a tool server. The sign-in page sends the browser back to the console",
    answer: z.object({ url: z.string() }),
    status: 201,
    access: "owner",
  },
  "DELETE /tool-servers/:name/sign-in": {
    isAudited: true,
    summary: "Forget a tool server's sign-in",
    answer: z.object({}),
    access: "owner",
  },
  "POST /tool-sign-ins": {
    summary: "Finish a sign-in. This works once, within 15 minutes after the sign-in began",
    body: z.object({ query: words(20_000).describe("The query string of the address to which the browser returned") }),
    answer: z.object({ name: z.string() }),
    access: "owner",
  },
} as const satisfies Record<string, RouteSpec>;
