// Each real test runner names its tests, with no change to the project.
import { expect, test } from "vitest";
import { homeOf } from "../../src/core/home.ts";
import { runWithReport } from "../../src/hosts/reports/run.ts";
import { runSetupCommand } from "../../src/hosts/sandbox/command.ts";
import { findRegistries } from "../../src/hosts/sandbox/registries.ts";
import { SandboxRuntime } from "../../src/hosts/sandbox/runtime.ts";
import { Site } from "../../src/hosts/sandbox/site.ts";
import { SLOW } from "../support/ecosystem.ts";
import { testedPom } from "../support/maven.ts";
import { writeFiles } from "../support/repo.ts";
import { temporaryFolder } from "../support/temporary.ts";

const suite = 'describe("sums", () => { it("good", () => {}); it("bad", () => { throw new Error("WHY"); }); });';
const withNpm = (runner, script, file, source) => [
  runner,
  { "package.json": JSON.stringify({ scripts: { test: script } }), [file]: source },
  runner === "node" ? "true" : `npm install --no-audit ${runner}`,
  "npm test",
];

const junit = {
  "src/test/java/SumsTest.java": `public class SumsTest {
    @org.junit.Test public void good() {}
    @org.junit.Test public void bad() { throw new Error("WHY"); }
  }`,
};

test.each([
  withNpm("node", "node --test", "a.test.js", `const { describe, it } = require("node:test"); ${suite}`),
  withNpm("jest@29", "jest", "a.test.js", suite),
  withNpm("vitest@3", "vitest run --globals", "a.test.js", suite),
  withNpm("mocha@11", "mocha --reporter dot test/", "test/a.js", suite),
  [
    "pytest",
    { "test_a.py": "def test_good(): pass\ndef test_bad(): assert False, 'WHY'\n" },
    "python3 -m venv .venv && .venv/bin/pip install --quiet pytest",
    ".venv/bin/python -m pytest",
  ],
  [
    "go",
    {
      "go.mod": "module shop\n",
      Makefile: "test:\n\tgo test ./...\n",
      "a_test.go":
        'package a\nimport "testing"\nfunc Test_good(*testing.T) {}\nfunc Test_bad(t *testing.T) { t.Error("WHY") }\n',
    },
    "true",
    "make test",
  ],
  ["maven", { ...junit, "pom.xml": testedPom() }, "true", "mvn --batch-mode verify"],
  [
    "gradle",
    {
      ...junit,
      "build.gradle": `plugins { id 'java' }
        repositories { mavenCentral() }
        dependencies { testImplementation 'junit:junit:4.13.2' }
        test.testLogging.exceptionFormat = 'full'`,
    },
    "true",
    "gradle --no-daemon check",
  ],
])(
  "%s",
  async (_, files, setup, check) => {
    const home = homeOf({ DROVER_HOME: temporaryFolder() });
    const runtime = new SandboxRuntime({ enabled: true, home });
    const registries = findRegistries();
    const parts = {
      runtime,
      registries,
      objects: [],
      hidden: [],
      needs: { env: {}, services: {} },
      onBlocked: () => {},
    };
    const site = new Site(`${home.workspaces}/try_1`, { ...parts, hosts: (await registries).hosts });
    try {
      await site.furnish();
      writeFiles(site.files, files);
      const run = await site.enter(new AbortController().signal);
      expect(await runSetupCommand(run, setup)).toMatchObject({ ok: true });
      expect(await runWithReport(run, check, {})).toMatchObject({
        ok: false,
        text: expect.stringContaining("WHY"),
        tests: {
          passed: expect.arrayContaining([expect.stringMatching(/^[^/].*good$/)]),
          failed: [expect.stringMatching(/^[^/].*bad$/)],
          isIncomplete: false,
        },
      });
    } finally {
      await site.close();
      await runtime.close();
    }
  },
  SLOW,
);
