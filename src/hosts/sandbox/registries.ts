// Asks the user's package managers where they download from. Those hosts are the only ones open by default.
import { glob, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { orNothing, runProgram } from "../system/program.ts";
import { MAVEN_GLOBAL_SETTINGS, MAVEN_RC } from "./maven-settings.ts";
import { settingsForWorkers, withoutUrlLogins } from "./tool-settings.ts";
import { readUserSettings } from "./user-settings.ts";
import { installationOf } from "./view.ts";

export interface Registries {
  /** Each as `host:port`. */
  hosts: string[];
  /** Points the same package managers at the same registries inside the sandbox, without the user's logins. */
  variables: Record<string, string>;
  /** The same for those that are set up by a file, by its path in the home. */
  files: Record<string, string>;
}

interface Finding {
  urls: string[];
  variables?: Record<string, string>;
  files?: Record<string, string>;
}

export const NPM_SETTINGS = ".npmrc";

const REGISTRY_VARIABLES =
  /^(UV_(DEFAULT_INDEX|INDEX|(EXTRA_)?INDEX_URL)|YARN_(REGISTRY|NPM_REGISTRY_SERVER)|BUN_CONFIG_REGISTRY|COREPACK_NPM_REGISTRY|MVNW_REPOURL|BUNDLE_MIRROR__\w+)$/;

export async function findRegistries(): Promise<Registries> {
  // A package manager that is not installed has no registry.
  const askers = [npm, pip, go, cargo, maven, settingsFiles, environment];
  const findings = await Promise.all(askers.map((ask) => ask().catch((): Finding => ({ urls: [] }))));
  const variables = findings.flatMap((finding) => Object.entries(finding.variables ?? {}));
  return {
    hosts: [...new Set(findings.flatMap((finding) => finding.urls.flatMap(hostsIn)))],
    variables: Object.fromEntries(variables.map(([name, value]) => [name, withoutUrlLogins(value)])),
    files: Object.assign({}, ...findings.map(({ files }) => files)),
  };
}

async function npm(): Promise<Finding> {
  // With --json, npm leaves out a registry whose URL holds a login.
  const registries = [...(await ask("npm", "config", "list", "--long")).matchAll(/^((?:@\S+:)?registry) = "(.+)"/gm)];
  const urls = registries.map(([, , url = ""]) => url);
  // A variable comes before a project's own .npmrc, so only what the user has as one stays one.
  const set = new Set(Object.keys(process.env).map((name) => name.toLowerCase()));
  const variables = registries.map(([, name, url = ""]): [string, string] => [`npm_config_${name}`, url]);
  return {
    urls,
    variables: Object.fromEntries(variables.filter(([name]) => set.has(name))),
    files: { [NPM_SETTINGS]: withoutUrlLogins(registries.map(([, name, url]) => `${name}=${url}\n`).join("")) },
  };
}

// The default index serves its files from a second host.
const ASK_PIP = `
import json
from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
options, _ = create_command("install").parse_args([])
files = ["https://" + PyPI.file_storage_domain] if options.index_url == PyPI.simple_url else []
print(json.dumps({"index": options.index_url, "extra": options.extra_index_urls, "files": files}))`;

async function pip(): Promise<Finding> {
  const { index, extra, files }: { index: string; extra: string[]; files: string[] } = JSON.parse(
    await ask("python3", "-I", "-c", ASK_PIP),
  );
  return {
    urls: [index, ...extra, ...files],
    variables: { PIP_INDEX_URL: index, ...(extra.length > 0 && { PIP_EXTRA_INDEX_URL: extra.join(" ") }) },
  };
}

async function go(): Promise<Finding> {
  const variables: { GOPROXY: string; GOSUMDB: string; GOPRIVATE: string } = JSON.parse(
    await ask("go", "env", "-json", "GOPROXY", "GOSUMDB", "GOPRIVATE"),
  );
  const checksums = variables.GOSUMDB === "off" ? [] : [`https://${variables.GOSUMDB.split(/[+ ]/)[0]}`];
  return { urls: [variables.GOPROXY, ...checksums], variables };
}

/** Cargo cannot print its registries, but keeps a folder named after each one that it has used. */
async function cargo(): Promise<Finding> {
  const indexes = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry/index");
  const urls: string[] = [];
  for await (const file of glob("*/config.json", { cwd: indexes })) {
    const { dl }: { dl: string } = JSON.parse(await readFile(join(indexes, file), "utf8"));
    urls.push(`https://${file.slice(0, file.lastIndexOf("-"))}`, dl);
  }
  return { urls };
}

/** Its default repository is named in one of its jars. The wrapper needs the files too, where Maven is not installed. */
async function maven(): Promise<Finding> {
  const home = installationOf("mvn");
  const inJar = (folder: string): Promise<string> =>
    ask("unzip", "-p", join(folder, "lib/maven-model-builder-*.jar"), "org/apache/maven/model/pom-4.0.0.xml");
  const defaults = home && (await orNothing(inJar(home)));
  const own = home && (await orNothing(readFile(join(home, "conf/settings.xml"), "utf8")));
  const settings = settingsForWorkers(".m2/settings.xml", own ?? "") ?? "<settings>\n</settings>\n";
  return {
    urls: mavenUrlsIn(`${defaults}${settings}`),
    files: { ".mavenrc": MAVEN_RC, [MAVEN_GLOBAL_SETTINGS]: settings },
  };
}

/** Maven blocks a repository by giving it a mirror at no address. */
function mavenUrlsIn(xml: string): string[] {
  return (xml.match(/(?<=<url>)[^<]+/g) ?? []).filter((url) => !url.includes("//0.0.0.0"));
}

async function settingsFiles(): Promise<Finding> {
  const files: Record<string, string> = {
    ".yarnrc.yml": settingsForWorkers(".yarnrc.yml", "") ?? "",
    ...(await readUserSettings(settingsForWorkers)),
  };
  const urls = Object.entries(files).flatMap(([name, text]) => (name.endsWith(".xml") ? mavenUrlsIn(text) : text));
  // Bun would put npm's registry before its own file.
  const [, forBun] = /^(?:registry|\[install\.registry\]\nurl) = "(.+)"/m.exec(files[".bunfig.toml"] ?? "") ?? [];
  return { urls, files, variables: forBun ? { BUN_CONFIG_REGISTRY: forBun } : {} };
}

async function environment(): Promise<Finding> {
  const set = Object.entries(process.env).flatMap(([name, value]): [string, string][] =>
    value && REGISTRY_VARIABLES.test(name) ? [[name, value]] : [],
  );
  return { urls: set.map(([, value]) => value), variables: Object.fromEntries(set) };
}

function ask(program: string, ...args: string[]): Promise<string> {
  return runProgram(program, args, { timeoutSeconds: 20 });
}

export function hostsIn(text: string): string[] {
  // Java's properties files escape the colon.
  const urls = (text.replaceAll("\\:", ":").match(/https?:\/\/[^\s,|"'<]+/g) ?? []).map((url) => URL.parse(url));
  return urls.flatMap((url) => (url ? `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}` : []));
}
