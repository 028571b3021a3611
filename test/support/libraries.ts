// A shop that depends on a library in another repository.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { prepareDrover } from "./fixtures.ts";
import { Repo, writeFiles } from "./repo.ts";
import { temporaryFolder } from "./temporary.ts";
import { serveFolder } from "./web-server.ts";

export const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

/** Neither has main checked out, so that it can move. `lock` is run in the shop, and what it writes is committed. */
export async function shopAndLibrary({ library: files, lock, settings = {}, ...options }) {
  const drover = await prepareDrover(options);
  const [shop, library] = [drover.repo, new Repo(join(drover.folder, "money"), files)];
  if (lock) {
    await lock(shop.path);
    shop.git("add", "--all");
    shop.git("commit", "--quiet", "--message", "Lock");
  }
  for (const repo of [shop, library]) repo.git("switch", "--quiet", "--detach");
  drover.configure({ repos: { ...drover.config.repos, money: { path: library.path, check: "true", ...settings } } });
  return { drover: await drover.start(), shop, library };
}

export const inLibrary = (task) => ({ repo: "money", task });
export const inShop = (after, task) => ({ repo: "shop", after, task });

/** Serves the documents that npm reads of a registry. */
export async function npmRegistry() {
  const served = temporaryFolder();
  const host = await serveFolder(served);
  const versions = {};
  const publish = (files) => {
    const [folder, manifest] = [temporaryFolder(), JSON.parse(files["package.json"])];
    const { name, version } = manifest;
    writeFiles(join(folder, "package"), files);
    mkdirSync(join(served, "files"), { recursive: true });
    const path = `files/${name}-${version}.tgz`;
    execFileSync("tar", ["-czf", join(served, path), "package"], { cwd: folder });
    const digest = createHash("sha512")
      .update(readFileSync(join(served, path)))
      .digest("base64");
    versions[version] = { ...manifest, dist: { tarball: `http://${host}/${path}`, integrity: `sha512-${digest}` } };
    writeFiles(served, { [name]: json({ name, versions, "dist-tags": { latest: version } }) });
  };
  return { publish, url: `http://${host}/` };
}
