// Drover as npm installs it, outside this checkout.
import { cpSync, existsSync, globSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";

const ROOT = join(import.meta.dirname, "../..");

const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(NODE_ENV|npm_(package|lifecycle|config_(local_)?prefix))/.test(name),
);
const env = { ...Object.fromEntries(inherited), PATH: `${dirname(process.execPath)}:${process.env.PATH}` };
const run = (cwd, program, ...args) => execa(program, args, { cwd, env, extendEnv: false });

/** What is in the working tree, committed, with nothing that git ignores. */
async function copySource(folder) {
  const { stdout } = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of stdout.split("\0").filter((path) => path && existsSync(join(ROOT, path))))
    cpSync(join(ROOT, file), join(folder, file));
  await run(
    folder,
    "sh",
    "-c",
    "git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Copy",
  );
  return folder;
}

export const SOURCES = {
  async "npm pack's file"(folder) {
    await copySource(folder);
    symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
    await run(folder, "npm", "pack");
    return join(folder, globSync("drover-*.tgz", { cwd: folder })[0]);
  },
  "a git URL": async (folder) => `git+file://${await copySource(folder)}`,
};

/** Into `scratch`, which is empty. */
export async function installPackage(source, scratch) {
  const [from, prefix] = [await SOURCES[source](join(scratch, "source")), join(scratch, "installed")];
  const options = ["--global", "--install-links", "--prefer-offline", "--no-audit", "--no-fund"];
  await run(scratch, "npm", "install", ...options, "--prefix", prefix, from);
  const megabytes = Number.parseInt((await run(prefix, "du", "-sm", ".")).stdout, 10);
  return { prefix, main: realpathSync(join(prefix, "bin/drover")), megabytes };
}
