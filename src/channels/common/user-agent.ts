import { VERSION } from "../../core/version.ts";

/** For every request that no platform's own library makes. Left out, it is `node`, which some servers refuse. */
export const USER_AGENT = `Drover/${VERSION}`;
