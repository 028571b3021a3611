import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { RefusalCode } from "../../core/errors.ts";

export const STATUSES: Record<RefusalCode, ContentfulStatusCode> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  unavailable: 503,
};
