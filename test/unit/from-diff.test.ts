import { expect, test } from "vitest";
import { newDependencies } from "../../src/hosts/evidence/dependencies.ts";
import { whyGenerated } from "../../src/hosts/evidence/generated.ts";
import { alteredInterfaces } from "../../src/hosts/evidence/interfaces.ts";

const npm = (fields) => JSON.stringify({ name: "shop", version: "1.0.0", dependencies: { a: "^1" }, ...fields });
const GO = "module shop\n\nrequire example.com/a v1.0.0\n";
const CARGO = '[package]\nname = "shop"\n[dependencies]\na = "1"\n';
const PYTHON = '[project]\nname = "shop"\ndependencies = ["a>=1"]\n';
const pom = (...names) => names.map((name) => `<dependency>\n<artifactId>${name}</artifactId></dependency>`).join("\n");
const lock = (name, host = "registry.test") => `"node_modules/${name}": {\n"resolved": "https://${host}/x.tgz"\n}\n`;

test.each([
  ["package.json", npm(), npm({ devDependencies: { b: "1" } }), "adds `b`"],
  ["package.json", undefined, npm(), "adds `a`"],
  ["package.json", npm(), npm({ dependencies: { a: "npm:b@1" } }), "adds `b`"],
  ["package.json", npm(), npm({ dependencies: { a: "file:../a" } }), "dependencies.a = file:../a"],
  ["package.json", npm(), npm({ overrides: { z: "https://elsewhere.test/z.tgz" } }), "overrides.z"],
  ["package.json", npm(), "{", "cannot be understood"],
  ["vendor/x/package.json", npm(), npm({ dependencies: { b: "1" } }), "adds `b`"],
  ["go.mod", GO, `${GO}require example.com/b v1.0.0\n`, "adds `example.com/b`"],
  ["go.mod", GO, `${GO}replace example.com/a => ../a\n`, "another place"],
  ["Cargo.toml", CARGO, CARGO.replace('"1"', '{ path = "../a" }'), "dependencies.a.path"],
  ["pyproject.toml", PYTHON, PYTHON.replace("a>=1", "a @ https://elsewhere.test/a.whl"), "another place"],
  ["pyproject.toml", PYTHON, `${PYTHON}[build-system]\nrequires = ["b>1"]\n`, "adds `b`"],
  ["requirements-dev.txt", "a==1\n", "a==1\nb\n", "adds `b`"],
  ["requirements.txt", "a==1\n", "--extra-index-url https://elsewhere.test\na==1\n", "another place"],
  ["Gemfile", "gem 'a'\n", "gem 'a'\ngem 'b', '~> 1'\n", "adds `b`"],
  ["Gemfile", "gem 'a'\n", "gem 'a', github: 'x/a'\n", "another place"],
  ["pom.xml", pom("a"), pom("a", "b"), "adds `b`"],
  ["app/build.gradle.kts", "", 'implementation("org.x:b:1.0")', "adds `org.x:b`"],
  ["shop.csproj", "", '<PackageReference Include="B" Version="1" />', "adds `B`"],
  ["composer.json", "{}", '{"require": {"x/b": "^1"}}', "adds `x/b`"],
  ["package-lock.json", lock("a"), lock("a") + lock("b"), "adds `b`"],
  ["package-lock.json", lock("a"), lock("a", "elsewhere.test"), "https://elsewhere.test"],
])("a new dependency is found in %s (%#)", (path, before, after, text) => {
  expect(newDependencies([{ path, before, after }])).toEqual([
    { kind: "dependency", path, text: expect.stringContaining(text) },
  ]);
});

test.each([
  ["package.json", npm(), npm({ version: "2.0.0", scripts: { index: "node ./x.js" }, homepage: "https://shop.test" })],
  ["package.json", npm(), npm({ dependencies: {}, devDependencies: { a: "^2" } })],
  ["package.json", npm(), undefined],
  ["go.mod", GO, GO.replace("v1.0.0", "v1.1.0 // see https://a.test")],
  ["Cargo.toml", CARGO, CARGO.replace('"1"', '{ version = "2", features = ["x/y"] }')],
  ["requirements.txt", "a==1\n", "# See https://a.test\na==2 \\\n  --hash=sha256:00\n"],
  ["Gemfile", "gem 'a'\n", "gem 'a', '2'\n# gem 'b'\n"],
])("other changes to %s are no new dependency (%#)", (path, before, after) => {
  expect(newDependencies([{ path, before, after }])).toEqual([]);
});

test.each([
  ["a.ts", "export function add(\n  a: number,\n): number {\n  return a;\n}", "a: number", "a: string", "add"],
  ["a.ts", "export const add = (a) => a;", "(a)", "(a, b)", "add"],
  [
    "a.ts",
    "export interface Cart {\n  total: number;\n  id: string;\n}",
    "total: number",
    "total?: number",
    "Cart.total",
  ],
  ["a.ts", "export class Cart {\n  add(a) {\n    return a;\n  }\n}", "add(a)", "add(b, a)", "Cart.add"],
  ["a.js", "function add(a) {\n  return a;\n}\nmodule.exports = { add };", "add(a)", "add(a, b)", "add"],
  ["a.py", "class Cart:\n    def add(self, a):\n        return a", "self, a", "self", "Cart.add"],
  ["a.go", "func (c *Cart) Add(a int) int {\n\treturn a\n}", "a int", "a int64", "Add"],
  ["a.rs", "pub fn add(a: i32) -> i32 {\n    return a;\n}", "-> i32", "-> i64", "add"],
  ["A.java", "public class A {\n  public int add(int a) {\n    return a;\n  }\n}", "int a)", "long a)", "add"],
])("in %s, a signature is an interface and a body is not (%#)", (path, before, old, fresh, name) => {
  const textsFor = (after) => alteredInterfaces([{ path, before, after }]).map(({ text }) => text);
  expect(textsFor(before.replace(old, fresh))).toEqual([`It alters the declaration of \`${name}\`.`]);
  expect(textsFor(undefined)).toEqual([expect.stringMatching(/^It removes/)]);
  expect(textsFor(before.replace(/(return|=>) a/, "$1 a + 1"))).toEqual([]);
});

test("what is private, new or only moved alters no interface", () => {
  const edits = [
    { path: "a.py", before: "def _a(x):\n  pass\ndef b():\n  pass", after: "def _a():\n  pass\ndef c():\n  pass" },
    { path: "b.py", after: "def b():\n  pass" },
  ];
  expect(alteredInterfaces(edits)).toEqual([]);
});

test("a file is generated only by what its base says", () => {
  const marked = "// Code generated by x. DO NOT EDIT.\nlet a;\n";
  const minified = "a();".repeat(200);
  const isFolded = (path, before, after) => whyGenerated({ path, before, after }) !== undefined;
  expect([isFolded("a.js", marked, `${marked}b`), isFolded("a.js", minified, `${minified}b`)]).toEqual([true, true]);
  expect(isFolded("yarn.lock", undefined, "")).toBe(true);
  for (const after of [marked, minified])
    for (const before of [undefined, "let a;\n"]) expect(isFolded("a.min.js", before, after)).toBe(false);
  expect(isFolded("mine.lock", undefined, "let a;\n")).toBe(false);
});
