import { expect, test } from "vitest";
import { findProgram, SLOW, seeThrough } from "../support/ecosystem.ts";
import { startDrover } from "../support/fixtures.ts";
import { done, write } from "../support/scripted-model.ts";

test.runIf(findProgram("go"))(
  "a Go tool goes from request to a checked branch with no question",
  async () => {
    const drover = await startDrover({
      files: {
        "go.mod": "module shop\n\ngo 1.21\n\nrequire github.com/google/uuid v1.6.0\n",
        "go.sum":
          "github.com/google/uuid v1.6.0 h1:NIvaJDMOsjHA8n1jAhLSgzrAzy1Hgr+hNrb57e+94F0=\n" +
          "github.com/google/uuid v1.6.0/go.mod h1:TIyPZe4MgqvfeYDBFedMoGGpEw/LqOeaOT+nhxU+yHo=\n",
        "main.go":
          'package main\n\nimport "github.com/google/uuid"\n\nfunc id() string { return uuid.NewString() }\n\nfunc main() { println(id()) }\n',
      },
    });
    const testFile =
      'package main\n\nimport "testing"\n\nfunc TestID(t *testing.T) {\n\tif len(id()) != 36 {\n\t\tt.Fail()\n\t}\n}\n';
    const work = await drover.ask("Test the id", [write("main_test.go", testFile), done()], { go: true });
    expect(await seeThrough(drover, [work])).toEqual([]);
    expect(drover.repo.changedOn(drover.repo.branches()[0])).toEqual(["main_test.go"]);
  },
  SLOW,
);

test.runIf(findProgram("cargo"))(
  "a Rust crate goes from request to a checked branch with at most one question",
  async () => {
    const drover = await startDrover({
      files: {
        ".gitignore": "/target\n",
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\nitoa = "1"\n',
        "src/lib.rs": "pub fn show(n: u32) -> String {\n    itoa::Buffer::new().format(n).to_owned()\n}\n",
      },
    });
    const testFile = '#[test]\nfn shows() {\n    assert_eq!(shop::show(7), "7");\n}\n';
    const work = await drover.ask("Test show", [write("tests/show.rs", testFile), done()], { go: true });
    expect((await seeThrough(drover, [work])).length).toBeLessThanOrEqual(1);
    expect(drover.repo.changedOn(drover.repo.branches()[0])).toEqual(["tests/show.rs"]);
  },
  SLOW,
);
