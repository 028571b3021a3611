import { expect, test } from "vitest";
import { isManifest, parseManifest, usesOf } from "../../src/hosts/libraries/manifests.ts";

const LIBRARY = [
  parseManifest("js/package.json", '{"name": "@acme/money"}'),
  parseManifest("setup.py", 'setup(\n    name="Acme_Money",\n)'),
  parseManifest("go.mod", "module example.com/money\n"),
  parseManifest("Cargo.toml", '[package]\nname = "money"'),
];

test.for([
  ["package.json", '{"devDependencies": {"@acme/money": "^1"}}', "version"],
  ["package.json", '{"dependencies": {"cash": "npm:@acme/money@1"}}', "version"],
  ["package.json", '{"dependencies": {"@acme/money": "github:acme/money"}}', "git"],
  ["package.json", '{"dependencies": {"../x": "npm:@acme/money@1", "money": "1"}}', "nothing"],
  ["package.json", "{", "nothing"],
  ["requirements/dev.txt", "# acme\n-r base.txt\nacme.money[eur]>=1", "version"],
  ["requirements.txt", "-e git+https://example.com/money#egg=acme-money", "git"],
  ["setup.py", 'setup(name="shop", install_requires=["a[b]>1", \'acme-money\'])', "version"],
  ["setup.cfg", "[options]\ninstall_requires =\n  a\n  acme-money>=1\n", "version"],
  [
    "pyproject.toml",
    '[dependency-groups]\ndev = [{include-group = "a"}, "acme-money @ git+https://example.com/m"]',
    "git",
  ],
  ["pyproject.toml", '[tool.poetry.group.dev.dependencies]\nacme-money = "^1"', "version"],
  ["pyproject.toml", '[project]\ndependencies = ["acme-money"]\n[tool.uv.sources]\nacme-money = {git = "x"}', "git"],
  ["go.mod", "require (\n\ta.com/b v1.0.0 // (old)\n\texample.com/money v1.2.0\n)", "version"],
  ["go.mod", "require example.com/money v0.0.0-20240101120000-abcdef123456", "git"],
  ["go.mod", "require example.com/money/v2 v2.0.0", "nothing"],
  ["Cargo.toml", '[workspace.dependencies]\ncash = {package = "money", version = "1"}', "version"],
  ["Cargo.toml", '[target."cfg(unix)".dependencies]\nmoney = {git = "https://example.com/m"}', "git"],
  ["Cargo.toml", '[dependencies]\nmoney = {path = "money"}', "nothing"],
])("%s with %j takes the library by %s", ([path, text, expected]) => {
  const [use] = usesOf([parseManifest(path, text) ?? []].flat(), LIBRARY);
  expect(use ? (use.dependents[0].isByVersion ? "version" : "git") : "nothing").toBe(expected);
});

test("what is vendored, or a test's data, is not a repository's own", () => {
  const paths = ["a/package.json", "vendor/a/go.mod", "a/__fixtures__/b/package.json", "a/testdata/go.mod"];
  expect(paths.filter(isManifest)).toEqual(["a/package.json"]);
});
