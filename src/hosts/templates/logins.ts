// The user's registry and git logins. Setup may use them, before any model has acted; afterwards they are gone.

import { glob, lstat, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { userGit } from "../git/git.ts";
import { accessOf, settingsOf } from "../git/settings.ts";
import { NPM_SETTINGS, type Registries } from "../sandbox/registries.ts";
import { settingsForSetup } from "../sandbox/tool-settings.ts";
import { readUserSettings } from "../sandbox/user-settings.ts";
import { filesHolding, removeInside, replaceIn, writePlainFile } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";

/** Cargo needs its registries' names even to build offline, so this one stays, with any login in it overwritten. */
const CARGO_SETTINGS = ".cargo/config.toml";

/** Relative to the user's home. Beside these, setup gets the files of tool-settings.ts. */
const LOGIN_FILES = [
  NPM_SETTINGS,
  ".config/pnpm/rc",
  ".netrc",
  ".pip/pip.conf",
  ".config/pip/pip.conf",
  "Library/Application Support/pip/pip.conf",
  ".config/pypoetry/auth.toml",
  ".cargo/credentials.toml",
  CARGO_SETTINGS,
  ".m2/settings-security.xml",
  ".local/share/uv/credentials/credentials.toml",
];

const LOGIN_VARIABLES =
  /^(NPM_TOKEN|NODE_AUTH_TOKEN|YARN_NPM_AUTH_\w+|BUN_CONFIG_(TOKEN|REGISTRY)|BUNDLE_\w+__\w+|ORG_GRADLE_PROJECT_\w+|MVNW_(USERNAME|PASSWORD)|PIP_(EXTRA_)?INDEX_URL|UV_(DEFAULT_|EXTRA_)?INDEX\w*|POETRY_HTTP_BASIC_\w+|CARGO_REGISTRIES_\w+|GOPROXY|GOPRIVATE|GONOSUMDB)$/;

/** Gradle keeps compiled scripts in archives, where no login can be found. `modules-2` holds the downloads. */
const GRADLE_TRACES = ["home/.gradle/caches/!(modules-2)", "home/.gradle/daemon"];

/** A value this long cannot be an ordinary word, so it is wiped wherever it stands. */
const DISTINCTIVE_LENGTH = 12;

export interface Logins {
  files: Record<string, string>;
  variables: Record<string, string>;
  /** Every form in which one of them might be left behind, longest first. */
  traces: string[];
}

export const NO_LOGINS: Logins = { files: {}, variables: {}, traces: [] };

/** `hosts` are those that setup may reach; git is asked for a login to no other. */
export async function gatherLogins(repo: string, hosts: string[]): Promise<Logins> {
  const files = await readUserSettings(settingsForSetup);
  for (const name of LOGIN_FILES) {
    const text = await orNothing(readFile(join(homedir(), name), "utf8"));
    if (text) files[name] = text;
  }
  Object.assign(files, await gitLogins(repo, hosts));

  // Only the user's own files choose variables. A repository's could name any, and send it to a host of its choice.
  const named = variablesNamedIn(Object.values(files));
  const isWanted = (name: string): boolean =>
    LOGIN_VARIABLES.test(name) ||
    (named.includes(name) && !/^DROVER_|_API_KEY$|^(HOME|PATH|TMPDIR|PWD|JAVA_HOME|HTTPS?_PROXY)$/.test(name));
  const variables = Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) => (value && isWanted(name) ? [[name, value]] : [])),
  );
  const texts = [...Object.values(files), ...Object.entries(variables).map(([name, value]) => `${name}=${value}`)];
  // A variable that a settings file names is most likely a login, whatever it is called.
  const whole = Object.entries(variables).flatMap(([name, value]) =>
    named.includes(name) && isDistinctive(value) && !/^\/|:\/\//.test(value) ? value : [],
  );
  return {
    files,
    variables,
    traces: [...new Set([...whole, ...texts.flatMap(tracesIn)])].sort((a, b) => b.length - a.length),
  };
}

export function variablesNamedIn(settings: string[]): string[] {
  return [
    ...new Set(settings.flatMap((text) => text.match(/(?<=\$\{(?:env\.)?|"\$|getenv\(["'])(?!env\.)\w+/g) ?? [])),
  ];
}

export function tracesIn(text: string): string[] {
  const inUrls = [...text.matchAll(/:\/\/(?:([^/\s:@]*):)?([^/\s@]+)@/g)].flatMap(([, user, secret = ""]) => {
    // On its own, it is a token only if it does not read as a name.
    if (user === undefined && !/^(?=.*\d).{20,}$/.test(secret)) return [];
    const forms = [secret, percentDecode(secret)];
    const basic = Buffer.from(`${percentDecode(user ?? "")}:${forms[1]}`).toString("base64");
    return [...(user === undefined ? [] : [`${user}:${secret}@`, basic]), ...forms.filter(isDistinctive)];
  });
  const assignment =
    /(?:token|password|passwd|secret|_auth|authident|authorization|_pat|_key|BUNDLE_(?!MIRROR|BUILD|GEM__|LOCAL)\w+__\w+)["']?(?:\s*[=:>]\s*|[ \t]+)["']?(?:(?:Bearer|Basic) )?([^\s"'<]+)/gi;
  const assigned = [...text.matchAll(assignment)].flatMap(([whole, value = ""]) => {
    if (value.startsWith("$") || /^(true|false)$/.test(value)) return [];
    return isDistinctive(value) ? [value] : [whole];
  });
  return [...inUrls, ...assigned];
}

export async function lendLogins(home: string, { files }: Logins, registries: Registries): Promise<void> {
  // The user's own file may hold only logins, for a registry that npm's global settings name. Later lines win.
  const known = registries.files[NPM_SETTINGS] ?? "";
  for (const [name, text] of Object.entries(files))
    await writePlainFile(home, name, name === NPM_SETTINGS ? known + text : text);
}

/** Removes the lent files, and overwrites every trace that setup has written anywhere under `folder` since `since`. */
export async function wipeLogins(folder: string, { files, traces }: Logins, since: number): Promise<void> {
  for (const name of Object.keys(files).filter((each) => each !== CARGO_SETTINGS))
    await removeInside(folder, join("home", name));
  if (traces.length === 0) return;
  if (Object.keys(files).some((name) => name.startsWith(".gradle/")))
    for await (const path of glob(GRADLE_TRACES, { cwd: folder })) await removeInside(folder, path);
  const written: string[] = [];
  for (const path of await filesHolding(folder, traces))
    if ((await lstat(join(folder, path))).ctimeMs >= since) written.push(path);
  await replaceIn(
    folder,
    written,
    traces.map((trace) => [trace, "x".repeat(Buffer.byteLength(trace))]),
  );
}

export function withoutLogins(text: string, { traces }: Logins): string {
  return traces.reduce((clean, trace) => clean.replaceAll(trace, "***"), text);
}

/** A credential helper cannot run in the sandbox, so it is asked here and its answers are stored. */
async function gitLogins(repo: string, hosts: string[]): Promise<Record<string, string>> {
  const urls = hosts
    .filter((host) => !host.includes("*"))
    .flatMap((host) => {
      if (host.endsWith(":443")) return `https://${host.slice(0, -4)}`;
      return host.endsWith(":80") ? `http://${host.slice(0, -3)}` : [`https://${host}`, `http://${host}`];
    });
  const settings = await accessOf(repo);
  const stored: string[] = [];
  for (const url of urls) {
    const options = {
      input: `url=${url}\n\n`,
      settings,
      timeoutSeconds: 20,
      env: { GIT_ASKPASS: "", SSH_ASKPASS: "" },
    };
    const answer = (await orNothing(userGit(repo, ["credential", "fill"], options))) ?? "";
    const [user, password] = ["username", "password"].map(
      (field) => new RegExp(`^${field}=(.*)`, "m").exec(answer)?.[1],
    );
    if (password)
      stored.push(url.replace("://", `://${encodeURIComponent(user ?? "")}:${encodeURIComponent(password)}@`));
  }
  // Not those that lead to SSH, for which setup has no key.
  const rewrites = (await settingsOf(repo, "^(url\\.https?:.*\\.insteadof|http\\..*\\.extraheader)$")).map(
    ([key, value]) => {
      const [, section, scope, name] = /^(\w+)\.(.*)\.(\w+)$/.exec(key) ?? [];
      return `[${section} ${JSON.stringify(scope)}]\n${name} = ${JSON.stringify(value)}`;
    },
  );
  if (stored.length + rewrites.length === 0) return {};
  return {
    ".git-credentials": `${stored.join("\n")}\n`,
    ".gitconfig": ["[credential]\nhelper = store", ...rewrites, ""].join("\n"),
  };
}

function isDistinctive(value: string): boolean {
  return value.length >= DISTINCTIVE_LENGTH;
}
