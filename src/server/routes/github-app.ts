import type { Handlers, ServerParts } from "./handlers.ts";

export const githubAppRoutes = (_parts: ServerParts) => ({}) satisfies Partial<Handlers>;
