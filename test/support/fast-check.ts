// fast-check with a fixed seed, so that every run of the tests tries the same cases.
import { configureGlobal } from "fast-check";

configureGlobal({ seed: 1 });

export * from "fast-check";
