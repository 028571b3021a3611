// What a repository lacks in the sandbox. One failure hides the next, so this looks ahead in order to ask only once.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { type Needs, NO_NEEDS, portVariableOf } from "../../core/repos.ts";
import { git } from "../git/git.ts";
import { findEnvFiles } from "../git/ignored-files.ts";
import { hostsIn } from "../sandbox/registries.ts";
import { findPostgres } from "../sandbox/services.ts";
import { orNothing } from "../system/program.ts";
import type { Recipe } from "./build.ts";

const MAX_OFFERED = 20;
const POSTGRES_PORT = 5432;
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])$/;
const PLAIN_NAME = /^[\w-]+$/;

const MANIFESTS = [
  "package.json",
  "*lock*",
  ".npmrc",
  ".yarnrc.yml",
  "*requirements*.txt",
  "pyproject.toml",
  "Cargo.toml",
  ".cargo/config.toml",
  "bunfig.toml",
  "Gemfile",
  "*.gradle",
  "*.gradle.kts",
  "*-wrapper.properties",
];
/** Lines that say where something is downloaded from, as opposed to a project's home page. */
const DOWNLOADS = `"?(resolved|tarball)"?:? |registry"? *[=:]|index(-url)?[ =]|--find-links|^-[if] |^http|git\\+http| @ http|git *= *"http|npmRegistryServer:|^ *(source|remote:) |(distribution|wrapper)Url *=|maven *[({].*http|^[[:space:]]*url *=? *uri[(]| url = "http[^"]*", hash`;

/** A host that is refused, and one from which its files then come, which only shows once the first is open. */
const TWINS: [RegExp, string[]][] = [
  [/^index\./, ["static."]],
  [/^plugins(?=\.gradle\.)/, ["plugins-artifacts"]],
  // The wrapper's download is redirected twice.
  [/^services\.gradle\.org:443$/, ["github.com:443", "release-assets.githubusercontent.com:443"]],
];

export interface Failure {
  output: string;
  blocked: string[];
}

export async function findNeeds(recipe: Recipe, { output, blocked }: Failure): Promise<Needs> {
  const { repo, site } = recipe;
  const envFiles = await findEnvFiles(repo.path);
  const copy = envFiles.filter((path) => !recipe.files.some((file) => file.path === path));
  const texts = await Promise.all(envFiles.map((path) => orNothing(readFile(join(repo.path, path), "utf8"))));
  const variables = Object.assign({}, ...texts.map((text) => parseEnv(text ?? "")), repo.env) as Record<string, string>;

  const twins = blocked.flatMap((host) =>
    TWINS.flatMap(([first, others]) => (first.test(host) ? others.map((other) => host.replace(first, other)) : [])),
  );
  const hosts = [...new Set([...blocked, ...twins, ...(await hostsInManifests(recipe))])].filter(
    (host) => !site.hosts.includes(host),
  );
  const needs: Needs = {
    ...structuredClone(NO_NEEDS),
    copy: copy.slice(0, MAX_OFFERED).map((path) => `/${path}`),
    hosts: hosts.slice(0, MAX_OFFERED),
  };

  const covered = [...Object.values(repo.services).map(({ port }) => port), ...repo.ports];
  for (const [port, servers] of Map.groupBy(localServers(variables, output), (server) => server.port)) {
    if (covered.includes(port) || [...site.hosts, ...hosts].includes(`127.0.0.1:${port}`)) continue;
    // A server of its own keeps Workers out of the user's data, and out of each other's.
    if (servers.some(({ postgres }) => postgres) && findPostgres()) offerPostgres(needs, port, servers, variables);
    else if (await isListening(port)) needs.ports.push(port);
  }
  return needs;
}

function offerPostgres(needs: Needs, port: number, servers: LocalServer[], variables: Record<string, string>): void {
  const name = Object.keys(needs.services).length === 0 ? "db" : `db${port}`;
  const named = servers.flatMap(({ postgres, variable }) => (postgres ? { ...postgres, variable } : []));
  const user = named[0]?.user ?? "postgres";
  needs.services[name] = { postgres: [...new Set(named.map(({ postgres }) => postgres))], user, port };
  for (const { postgres, variable } of named) {
    if (variable)
      needs.env[variable] =
        `${variables[variable]?.split("//")[0]}//${user}@127.0.0.1:\${${portVariableOf(name)}}/${postgres}`;
  }
}

interface LocalServer {
  port: number;
  postgres?: { postgres: string; user: string };
  /** The variable that holds its URL. */
  variable?: string;
}

/** Those that the user's variables name, and those that the failed command could not reach. */
function localServers(variables: Record<string, string>, output: string): LocalServer[] {
  const database = (name: string | undefined, user: string | undefined): LocalServer["postgres"] => {
    const [postgres, owner] = [name || "postgres", user || "postgres"];
    return PLAIN_NAME.test(postgres) && PLAIN_NAME.test(owner) ? { postgres, user: owner } : undefined;
  };
  const named = Object.entries(variables).flatMap(([variable, value]): LocalServer[] => {
    const url = URL.parse(value);
    if (!url || !LOOPBACK.test(url.hostname)) return [];
    if (!url.protocol.startsWith("postgres")) return url.port ? [{ port: Number(url.port) }] : [];
    return [
      { port: Number(url.port || POSTGRES_PORT), postgres: database(url.pathname.slice(1), url.username), variable },
    ];
  });
  const refused = output.split("\n").filter((line) => /refused|connect/i.test(line));
  const tried = refused.flatMap((line) =>
    [...line.matchAll(/(?:(?:localhost|127\.0\.0\.1|::1\]?):|\bport[ =])(\d{2,5})\b/g)].map(([, port]) => Number(port)),
  );
  const usual = database(variables.PGDATABASE, variables.PGUSER);
  const ports = [...new Set([...tried, ...(variables.PGPORT ? [Number(variables.PGPORT)] : [])])].filter(
    (port) => port > 0 && port < 65_536,
  );
  const isPostgres = (port: number): boolean => port === Number(variables.PGPORT ?? POSTGRES_PORT);
  return [...named, ...ports.map((port) => ({ port, postgres: isPostgres(port) ? usual : undefined }))].slice(
    0,
    MAX_OFFERED,
  );
}

async function hostsInManifests({ source, commit }: Recipe): Promise<string[]> {
  const paths = MANIFESTS.map((pattern) => `:(glob)**/${pattern}`);
  const found = await git(source.folder, ["grep", "-h", "-I", "-E", "-e", DOWNLOADS, commit, "--", ...paths], {
    alsoFine: [1],
  });
  // A manifest's own `repository` is no download, and Cargo names its default index by a URL that it does not use.
  const downloads = found.split("\n").filter((line) => !/"(url|repository)":|registry\+http/.test(line));
  const inPoms = await git(source.folder, ["grep", "-h", "-I", "-e", "", commit, "--", ":(glob)**/pom.xml"], {
    alsoFine: [1],
  });
  const repositories = inPoms.match(/<(repositories|pluginRepositories)>.*?<\/\1>/gs) ?? [];
  return [...downloads, ...repositories].flatMap(hostsIn);
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return (await orNothing(once(socket, "connect").finally(() => socket.destroy()))) !== undefined;
}
