import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

// Their files run one after another in the same processes, and so load Drover's code once.
const SHARING_PROCESSES = ["postgres", "embedded", "team"];

const withServer = (name: string, files: string) => ({
  test: {
    name,
    include: [`test/${files}.test.ts`],
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 300_000,
    hookTimeout: 120_000,
    isolate: !SHARING_PROCESSES.includes(name),
  },
});

// A server on PostgreSQL takes a third less processor time, so most flows run there.
const ON_EMBEDDED = "api,crash,search-index";
const ON_POSTGRES = "!(api|crash|long-story)";
// With ALL_TESTS, every flow runs on both, and so do rare paths, the long runs and the trials of real toolchains and coding agents.
const isAll = Boolean(process.env.ALL_TESTS);
const DEMO = "test/unit/demo.test.ts";

// Those with the longest files come first, so that no processor is idle at the end.
const projects = [
  withServer("upgrade", "upgrade/*"),
  withServer("install", "install/*"),
  ...(isAll ? [{ test: { name: "demo", include: [DEMO] } }] : []),
  withServer("team", "team/*"),
  withServer("console", "console/*"),
  withServer("ecosystems", `ecosystems/${isAll ? "*" : "lfs"}`),
  ...(isAll ? [withServer("agents", "agents/*")] : []),
  withServer("hosts", `hosts/${isAll ? "*" : "!(chaos)"}`),
  withServer("embedded", `flows/${isAll ? "*" : `{${ON_EMBEDDED}}`}`),
  withServer("postgres", `{flows,faults}/${isAll ? "*" : ON_POSTGRES}`),
  { test: { name: "channels", include: ["test/channels/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 120_000 } },
  { test: { name: "unit", include: ["test/unit/**/*.test.ts"], exclude: [DEMO], testTimeout: 60_000 } },
];

class InOrderOfProjects extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const place = ({ project }: TestSpecification) => projects.findIndex(({ test }) => test.name === project.name);
    return (await super.sort(files)).sort((one, other) => place(one) - place(other));
  }
}

export default defineConfig({
  test: {
    // Most flows spend half of their time waiting.
    maxWorkers: 5,
    // Optimising the embedded database's code takes longer than a test gains by it.
    execArgv: ["--liftoff-only", "--single-threaded-gc"],
    sequence: { sequencer: InOrderOfProjects },
    projects,
  },
});
