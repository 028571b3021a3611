// Bundles src/ into dist/, with every library but those under `dependencies`, which carry programs or data of their own.
// Unbundled, the libraries' types, maps and twin builds would make an install several times as large.

import { cpSync, globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { build, type OutputChunk, type Plugin } from "rolldown";
import { viteDynamicImportVarsPlugin, viteImportGlobPlugin } from "rolldown/experimental";
import manifest from "../package.json" with { type: "json" };

const ROOT = dirname(import.meta.dirname);
const [SOURCE, DIST] = [join(ROOT, "src"), join(ROOT, "dist")];
const INSTALLED = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
/** Libraries look for these, and do without. */
const ABSENT = ["pg-native", "bufferutil", "utf-8-validate", "encoding"];
const OWN_PROCESSES = ["hosts/sandbox/supervisor.ts", "hosts/launcher/main.ts", "hosts/browser/loopback.ts"];
const OWN_THREADS = ["store/dump-thread", "hosts/git/scanning-thread"];

/** All chunks lie in dist/ itself, while prompts lie where they do in src/. */
const ownFolders: Plugin = {
  name: "own-folders",
  transform(code, file) {
    if (!file.startsWith(`${SOURCE}/`)) return null;
    const folder = JSON.stringify(`/${relative(SOURCE, dirname(file))}`);
    return code.replaceAll("import.meta.dirname", `(import.meta.dirname + ${folder})`);
  },
};

/** The registry imports a platform by its name. */
const platforms = [
  viteDynamicImportVarsPlugin({ include: [join(SOURCE, "channels/registry.ts")] }),
  viteImportGlobPlugin({ root: ROOT }),
];

function licencesOf(chunks: OutputChunk[]): string {
  const folders = chunks.flatMap(({ moduleIds }) =>
    moduleIds.flatMap((id) => /^\/.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []),
  );
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const texts = globSync("{LICEN[SC]E,licen[sc]e,NOTICE,COPYING}*", { cwd: folder }).map((file) =>
      readFileSync(join(folder, file), "utf8"),
    );
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  return notices.join(`\n${"-".repeat(80)}\n`);
}

rmSync(DIST, { recursive: true, force: true });
const { output } = await build({
  cwd: ROOT,
  input: { bin: "src/cli/bin.ts", ...Object.fromEntries(OWN_THREADS.map((name) => [name, `src/${name}.ts`])) },
  platform: "node",
  external: (id) => [...INSTALLED, ...ABSENT].some((name) => id === name || id.startsWith(`${name}/`)),
  plugins: [ownFolders, ...platforms],
  // Some libraries tell errors apart by the names of their classes.
  output: { dir: DIST, keepNames: true, strictExecutionOrder: true },
});
for (const program of OWN_PROCESSES)
  await build({
    cwd: ROOT,
    input: join(SOURCE, program),
    platform: "node",
    // The supervisor is run as a plain script.
    output: { dir: join(DIST, dirname(program)), format: program.endsWith("supervisor.ts") ? "cjs" : "esm" },
  });
for (const prompt of globSync("**/*.md", { cwd: SOURCE })) cpSync(join(SOURCE, prompt), join(DIST, prompt));
// `drover init` installs what the sandbox lacks with the script that a clone uses.
cpSync(join(ROOT, "scripts/setup.sh"), join(DIST, "hosts/sandbox/setup.sh"));
writeFileSync(join(DIST, "LICENCES.txt"), licencesOf(output.filter((file) => file.type === "chunk")));
