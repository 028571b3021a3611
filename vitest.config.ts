import { defineConfig } from "vitest/config";

const withServer = (name: string, files: string) => ({
  test: {
    name,
    include: [`test/${files}.test.ts`],
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});

// A server on PostgreSQL takes a third less processor time, so most flows run there.
const ON_EMBEDDED = "api,crash,memory,router,search-index";
const ON_POSTGRES = "!(api|crash|memory|router)";
// With ALL_TESTS, every flow runs on both, and the slow trials of real toolchains and coding agents run too.
const isAll = Boolean(process.env.ALL_TESTS);

export default defineConfig({
  test: {
    // Most flows spend half of their time waiting.
    maxWorkers: 5,
    // Optimising the embedded database's code takes longer than a test gains by it.
    execArgv: ["--liftoff-only", "--single-threaded-gc"],
    projects: [
      withServer("install", "install/*"),
      withServer("console", "console/*"),
      withServer("ecosystems", `ecosystems/${isAll ? "*" : "{javascript,lfs}"}`),
      ...(isAll ? [withServer("agents", "agents/*")] : []),
      withServer("hosts", "hosts/*"),
      withServer("team", "team/*"),
      withServer("upgrade", "upgrade/*"),
      withServer("embedded", `flows/${isAll ? "*" : `{${ON_EMBEDDED}}`}`),
      withServer("postgres", `{flows,faults}/${isAll ? "*" : ON_POSTGRES}`),
      {
        test: { name: "channels", include: ["test/channels/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 120_000 },
      },
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 60_000 } },
    ],
  },
});
