import type { RouteSpec } from "./route-spec.ts";

export const MANAGING_ROUTES = {} as const satisfies Record<string, RouteSpec>;
