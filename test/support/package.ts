// Drover as npm installs it, outside this checkout.
import { cpSync, existsSync, globSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";

const ROOT = join(import.meta.dirname, "../..");
const TEST_TOOLS =
  /^(@(biomejs|copilotkit|types|xterm)\/|@modelcontextprotocol\/server-|(axe-core|emulate|fast-check|typescript|vitest)$)/;

const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(NODE_ENV|npm_(package|lifecycle|config_(local_)?prefix))/.test(name),
);
const env = { ...Object.fromEntries(inherited), PATH: `${dirname(process.execPath)}:${process.env.PATH}` };
const run = (cwd, program, ...args) => execa(program, args, { cwd, env, extendEnv: false });

/** What is in the working tree, with nothing that git ignores. */
async function copySource(folder) {
  const { stdout } = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of stdout.split("\0").filter((path) => path && existsSync(join(ROOT, path))))
    cpSync(join(ROOT, file), join(folder, file));
}

/** The build needs none of them, and unpacking them would be a third of the install. */
function dropTestTools(file) {
  const manifest = JSON.parse(readFileSync(file, "utf8"));
  for (const name of Object.keys(manifest.devDependencies))
    if (TEST_TOOLS.test(name)) delete manifest.devDependencies[name];
  writeFileSync(file, JSON.stringify(manifest));
}

export const SOURCES = {
  async "npm pack's file"(folder) {
    await copySource(folder);
    symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
    // The whole suite has just built these. The install from git builds its own.
    if (process.env.DROVER_TEST_MAIN === join(ROOT, "dist/bin.js"))
      for (const built of ["dist", "web/dist"]) cpSync(join(ROOT, built), join(folder, built), { recursive: true });
    await run(folder, "npm", "pack");
    return join(folder, globSync("drover-*.tgz", { cwd: folder })[0]);
  },
  async "a git URL"(folder) {
    await copySource(folder);
    dropTestTools(join(folder, "package.json"));
    const author = "-c user.name=Test -c user.email=test@example.com";
    await run(folder, "sh", "-c", `git init -q && git -c core.compression=0 add . && git ${author} commit -qm Copy`);
    return `git+file://${folder}`;
  },
};

/** Into `scratch`, which is empty. */
export async function installPackage(source, scratch) {
  const [from, prefix] = [await SOURCES[source](join(scratch, "source")), join(scratch, "installed")];
  const options = ["--global", "--install-links", "--prefer-offline", "--no-audit", "--no-fund"];
  await run(scratch, "npm", "install", ...options, "--prefix", prefix, from);
  const megabytes = Number.parseInt((await run(prefix, "du", "-sm", ".")).stdout, 10);
  return { prefix, main: realpathSync(join(prefix, "bin/drover")), megabytes };
}
