// Creating Drover's GitHub App from a manifest.

import type { RouteSpec } from "./route-spec.ts";

export const APP_ROUTES = {} as const satisfies Record<string, RouteSpec>;
