import { test } from "vitest";

/** A slow test of a rare path. Never the only one of a guarantee on authority, secrets, data loss or old data. */
export const rarely = test.runIf(process.env.ALL_TESTS);
