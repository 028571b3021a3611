// daemon.yaml and the command line: all that this device lends. Nothing that the server says adds to it.

import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { z } from "zod";
import { flag, listOf, section, text } from "../../core/config-values.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { type Home, resolvePath } from "../../core/home.ts";
import type { LentRepo } from "../../core/hosts.ts";
import { log } from "../../core/log.ts";
import { networkHost, port } from "../../core/repo-config.ts";
import { nameFrom } from "../../core/repos.ts";
import { readYamlFile } from "../../core/yaml-file.ts";
import { locateRepository, remoteOf } from "../git/repository.ts";

const schema = section({
  repos: listOf(
    z.preprocess(
      (value) => (typeof value === "string" ? { path: value } : value),
      section({ path: text, copy: listOf(text) }),
    ),
  ),
  hosts: listOf(networkHost),
  ports: listOf(port),
  registries: flag.default(true),
  logins: flag.default(false),
  people: listOf(text),
  land: flag.default(false),
});

export interface DeviceSettings extends Pick<z.infer<typeof schema>, "registries" | "logins" | "people" | "land"> {
  file: string;
  repos: (LentRepo & { copy: string[] })[];
  /** Each as `host:port`, with the ports of this device's loopback. */
  hosts: string[];
}

export async function readDeviceSettings(home: Home, paths: string[]): Promise<DeviceSettings> {
  const file = join(home.root, "daemon.yaml");
  const { values, faultAt } = readYamlFile(file, schema);
  const repos = new Map<string, DeviceSettings["repos"][number]>();
  const lend = async (typed: string, copy: string[]): Promise<void> => {
    const path = await locateRepository(typed);
    const remote = (await remoteOf(path))?.url.replace(/(?<=^https?:\/\/)[^/]*@/, "");
    const usual = nameFrom(path);
    const isTaken = repos.values().some((repo) => repo.name === usual);
    if (!repos.has(path))
      repos.set(path, {
        name: isTaken ? `${usual}-${repos.size + 1}` : usual,
        path,
        fromHome: join("~", relative(realpathSync(homedir()), path)),
        remote,
        copy,
      });
  };
  const faults: Refusal[] = [];
  for (const [index, { path, copy }] of values.repos.entries())
    await lend(resolvePath(path, home.root), copy).catch((error: unknown) => {
      faults.push(faultAt(["repos", index], messageOf(error)));
    });
  for (const path of paths)
    await lend(resolvePath(path, process.cwd()), []).catch((error: unknown) => {
      faults.push(new Refusal("invalid", `--repo ${messageOf(error)}`));
    });
  if (faults[0] && repos.size === 0) throw faults[0];
  for (const { message } of faults) log.warn(`${message} It is not lent until the daemon is started again.`);
  const hosts = [...values.hosts, ...values.ports.flatMap((number) => [`127.0.0.1:${number}`, `localhost:${number}`])];
  return { ...values, file, repos: [...repos.values()], hosts };
}
