import type { Handlers, ServerParts } from "./handlers.ts";

export const managingRoutes = (_: ServerParts) => ({}) satisfies Partial<Handlers>;
