import type { Handlers, ServerParts } from "./handlers.ts";

export const reviewRoutes = (_: ServerParts) => ({}) satisfies Partial<Handlers>;
