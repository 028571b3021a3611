// Each language's real tools take a library's unmerged commit, in a version that no registry has.
import { exec } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { findProgram, SLOW } from "../support/ecosystem.ts";
import { offer } from "../support/landing.ts";
import { inLibrary, inShop, json, shopAndLibrary } from "../support/libraries.ts";
import { bash, done } from "../support/scripted-model.ts";

const running = (command) => (cwd) => promisify(exec)(command, { cwd });

/** The libraries bear the names of small public packages, which stand for their last release. */
async function follow({ change, use, tryOut, ...repos }) {
  const all = await shopAndLibrary(repos);
  const { drover, shop } = all;
  const steps = [bash(`${use}\n${tryOut} && echo it works`), done()];
  const [first, second] = await offer(drover, {
    Change: inLibrary(change),
    Use: inShop("Change", ({ step }) => steps[step] ?? { text: "Giving up." }),
  });
  expect(drover.model.resultsOf("Use")[0]).toContain("it works");
  const { text } = await drover.decisionOn(second);
  expect(text).toMatch(/The repository's check `[^`]*` passed/);
  expect(text).toContain(`checked against unmerged #${first.number} of money`);
  expect((await drover.converse(`merge ${second.number}`)).text).toContain("needs a release");
  return { ...all, changed: shop.changedOn(shop.branches()[0]) };
}

const MONOREPO = {
  ".gitignore": "node_modules\ndist\n",
  "package.json": json({ private: true, workspaces: ["packages/*"] }),
  "packages/rates/package.json": json({ name: "@money/rates", version: "1.0.0" }),
  "packages/rates/index.js": "exports.vat = 19;\n",
  "packages/main/package.json": json({
    name: "is-number",
    version: "99.0.0",
    main: "dist/index.js",
    bin: { vat: "dist/index.js" },
    files: ["dist"],
    scripts: { prepare: "mkdir -p dist && cp index.js dist" },
    dependencies: { "@money/rates": "^1.0.0", ms: "2.1.3" },
  }),
  "packages/main/index.js": "#!/usr/bin/env node\n",
};

for (const [manager, lock] of [
  ["npm", "npm install"],
  ["pnpm", "pnpm install"],
  ["yarn", "yarn install"],
])
  test.runIf(findProgram(manager))(
    `${manager}: a workspace member takes a member of the library, with its build, dependencies and program`,
    async () => {
      const { changed } = await follow({
        library: MONOREPO,
        files: {
          ".gitignore": "node_modules\n",
          "package.json": json({ private: true, workspaces: ["app"], scripts: { test: "cd app && npm test" } }),
          ...(manager === "pnpm" && { "pnpm-workspace.yaml": "packages: [app]\n" }),
          "app/package.json": json({
            name: "app",
            version: "1.0.0",
            scripts: { test: "node test.js" },
            dependencies: { "is-number": "^7.0.0" },
          }),
          "app/test.js": 'require("is-number");\n',
        },
        lock: running(lock),
        env: manager === "yarn" ? { YARN_REGISTRY: (await running("yarn config get registry")()).stdout.trim() } : {},
        change: `echo 'exports.vat = require("@money/rates").vat + require("ms")("1s");' >> packages/main/index.js`,
        use: `sed -i 's/\\^7/^99/; s/node test.js/vat \\&\\& &/' app/package.json
          echo 'require("assert").equal(require("is-number").vat, 1019);' > app/test.js`,
        tryOut: `${manager} test`,
      });
      expect(changed).toEqual(["app/package.json", "app/test.js"]);
    },
    SLOW,
  );

const pyproject = (name, version, dependencies) =>
  `[project]\nname = "${name}"\nversion = "${version}"\nrequires-python = ">=3.9"\ndependencies = ${JSON.stringify(dependencies)}\n`;
const PYTHON = {
  library: { "pyproject.toml": pyproject("six", "1.16.0", []), "six.py": "" },
  change: `sed -i 's/1.16.0/99.0/; s/\\[\\]/["idna"]/' pyproject.toml; printf 'import idna\\nVAT = 19\\n' > six.py`,
};
const PYTHON_TEST = { "test_shop.py": "import six\n\ndef test_it():\n    assert six\n" };
const USE_SIX = "echo '    assert six.VAT == 19' >> test_shop.py";

test.runIf(findProgram("python3"))(
  "pip",
  async () => {
    const { changed } = await follow({
      ...PYTHON,
      files: { ...PYTHON_TEST, "requirements.txt": "Six==1.16.0\n" },
      use: `${USE_SIX}; sed -i s/1.16.0/99.0/ requirements.txt; .venv/bin/pip install -qr requirements.txt`,
      tryOut: ".venv/bin/python -m pytest -q",
    });
    expect(changed).toEqual(["requirements.txt", "test_shop.py"]);
  },
  SLOW,
);

test.runIf(findProgram("uv"))(
  "uv",
  async () => {
    const { changed } = await follow({
      ...PYTHON,
      files: { ...PYTHON_TEST, "pyproject.toml": pyproject("shop", "1.0", ["six==1.16.0"]) },
      lock: running("uv lock"),
      use: `${USE_SIX}; sed -i s/1.16.0/99.0/ pyproject.toml`,
      tryOut: "uv run pytest -q",
    });
    expect(changed).toEqual(["pyproject.toml", "test_shop.py"]);
  },
  SLOW,
);

test.runIf(findProgram("go"))(
  "Go",
  async () => {
    const { changed } = await follow({
      library: { "go.mod": "module github.com/google/uuid\n\ngo 1.21\n", "uuid.go": "package uuid\n" },
      files: {
        "go.mod": "module example.com/shop\n\ngo 1.21\n\nrequire github.com/google/uuid v1.6.0\n",
        "shop.go": 'package shop\n\nimport "github.com/google/uuid"\n\nvar Price = uuid.Nil\n',
      },
      lock: running("go mod tidy"),
      change: "echo 'const Vat = 19' >> uuid.go",
      use: "sed -i s/Nil/Vat/ shop.go; sed -i s/v1.6.0/v1.99.0/ go.mod",
      tryOut: "go build ./...",
    });
    expect(changed).toEqual(["go.mod", "shop.go"]);
  },
  SLOW,
);

const crate = (name, version, rest = "") =>
  `[package]\nname = "${name}"\nversion = "${version}"\nedition = "2021"\n${rest}`;
const CARGO = {
  library: {
    "Cargo.toml": '[workspace]\nmembers = ["itoa"]\nresolver = "2"\n',
    "itoa/Cargo.toml": crate("itoa", "1.0.0"),
    "itoa/src/lib.rs": "",
    ".gitignore": "Cargo.lock\n",
  },
  files: {
    "Cargo.toml": crate("shop", "1.0.0", '\n[dependencies]\nitoa = "1"\n'),
    "src/lib.rs": "",
    ".gitignore": "target\n",
  },
  lock: running("cargo generate-lockfile"),
  tryOut: "cargo test --quiet",
};
const ADD_VAT = "echo 'pub const VAT: u8 = 19;' > itoa/src/lib.rs";
const USE_ITOA = "echo 'pub use itoa::VAT;' > src/lib.rs";

test.runIf(findProgram("cargo"))(
  "Cargo: the lock file gets the Worker's own new dependency, and not the link",
  async () => {
    const { shop, changed } = await follow({
      ...CARGO,
      change: ADD_VAT,
      use: `${USE_ITOA}; echo 'cfg-if = "1"' >> Cargo.toml`,
    });
    expect(changed).toEqual(["Cargo.lock", "Cargo.toml", "src/lib.rs"]);
    expect(shop.show(shop.branches()[0], "Cargo.lock")).toMatch(
      /"cfg-if".*name = "itoa"\nversion = "[\d.]+"\nsource = /s,
    );
  },
  SLOW,
);

test.runIf(findProgram("cargo"))(
  "Cargo: a version that does not fit is refused, and so is a Worker's own commit of the link",
  async () => {
    const { drover } = await shopAndLibrary(CARGO);
    const steps = [
      bash("touch notes.txt"),
      done(),
      bash(`${USE_ITOA}; sed -i 's/"1"/"99"/' Cargo.toml; cargo test --quiet && git commit -qam Use`),
      done(),
      bash("git reset --soft origin/main; git checkout origin/main -- Cargo.lock"),
    ];
    const [, second] = await offer(drover, {
      Change: inLibrary(`${ADD_VAT}; sed -i s/1.0.0/99.0.0/ itoa/Cargo.toml`),
      Use: inShop("Change", ({ step }) => steps[step] ?? done()),
    });
    const [, unfit, , committed] = drover.model.resultsOf("Use");
    expect(unfit).toContain("Cargo.toml does not allow itoa 99.0.0");
    expect(committed).toMatch(/hold the link to the library.*\nCargo.lock/);
    expect((await drover.decisionOn(second)).text).not.toContain("Cargo.lock");
  },
  SLOW,
);
