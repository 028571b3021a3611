import type { RouteSpec } from "./route-spec.ts";

export const REVIEW_ROUTES = {} as const satisfies Record<string, RouteSpec>;
