// What of the machine a Worker can see: its files and its variables.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { parse } from "shell-quote";

/** Workers find every other folder at the top empty, such as /home, /srv and /var. */
const SYSTEM = /^(s?bin|lib\w*|usr|etc|opt|dev|proc|sys|nix|gnu|snap|private|System|Library|Applications)$/;

/** Parts of the user's home that hold toolchains and no logins, such as `.cargo/bin` but not `.cargo`. */
const TOOLCHAINS = [
  ".asdf",
  ".bun/bin",
  ".jdks",
  ".cargo/bin",
  ".local/share/fnm",
  ".local/share/mise/installs",
  ".local/share/mise/plugins",
  ".local/share/mise/shims",
  ".local/share/pipx/venvs",
  ".local/share/uv/python",
  ".local/share/uv/tools",
  ".nvm/alias",
  ".nvm/nvm.sh",
  ".nvm/versions",
  ".pyenv",
  ".rbenv",
  ".rustup",
  ".sdkman/candidates",
  ".tool-versions",
  ".volta",
  "Library/Application Support/fnm",
  "sdk",
];

/** Variables that name a folder of toolchains, wherever the user keeps it. */
const TOOLCHAIN_VARIABLES = [
  "PYENV_ROOT",
  "RBENV_ROOT",
  "RUSTUP_HOME",
  "JAVA_HOME",
  "VOLTA_HOME",
  "GOROOT",
  "UV_PYTHON_INSTALL_DIR",
];
const CERTIFICATE_VARIABLES = [
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "PIP_CERT",
  "GIT_SSL_CAINFO",
];
const OTHER_VARIABLES =
  /^(LANG|LC_\w+|TZ|USER|LOGNAME|(PYENV|RBENV)_VERSION|RUSTUP_TOOLCHAIN|UV_(NATIVE_TLS|SYSTEM_CERTS)|SDKROOT|DEVELOPER_DIR)$/;

/** Homebrew on Linux lives among the homes, and SUSE keeps its certificates in /var. */
const STRAY_TOOLS = ["/home/linuxbrew/.linuxbrew", "/var/lib/ca-certificates"];

/** On some systems these are links into a folder of the system's. */
const ALWAYS_PRIVATE = ["/home", "/root", "/tmp", "/var/tmp", "/run", "/mnt", "/media"];

export function privateFolders(): string[] {
  const atTop = readdirSync("/", { withFileTypes: true }).filter(
    (each) => each.isDirectory() && !SYSTEM.test(each.name),
  );
  const all = [homedir(), tmpdir(), ...ALWAYS_PRIVATE, ...atTop.map(({ name }) => `/${name}`)];
  return realPaths(all).filter((folder) => folder !== "/");
}

/** Relative to the user's home. */
export function installedToolchains(): string[] {
  return TOOLCHAINS.filter((folder) => existsSync(join(homedir(), folder)));
}

/** The user's toolchains and programs, which Workers may read even where they lie in a private folder. */
export function toolFolders(): string[] {
  const isForPrograms = (folder: string): boolean =>
    /^(s?bin|shims)$/.test(basename(folder)) || folder === process.env.PNPM_HOME;
  const programs = [dirname(process.execPath), ...searchPath()].filter(isForPrograms);
  const named = [...TOOLCHAIN_VARIABLES, ...CERTIFICATE_VARIABLES].flatMap((name) => process.env[name] ?? []);
  const toolchains = installedToolchains().map((folder) => join(homedir(), folder));
  const stores = trustStoreOptions().flatMap((option) => /trustStore=(.*)/.exec(option)?.[1] ?? []);
  const forJava = [jdksOfUser().onPath ?? [], stores, partsOfMaven()].flat();
  const support = realPaths(programs).flatMap(supportOf);
  return realPaths([...toolchains, ...named, ...programs, ...support, ...forJava, ...STRAY_TOOLS]);
}

/** Those of PATH and of JAVA_HOME. A version manager's shim chooses by the project, so it stands for none. */
export function jdksOfUser(): { onPath?: string; named?: string } {
  const isJdk = (folder: string): boolean => ["release", "bin/java"].every((name) => existsSync(join(folder, name)));
  const onPath = [installationOf("java") ?? []].flat().flatMap((folder) => [dirname(folder), folder]);
  return { onPath: onPath.find(isJdk), named: realPaths([process.env.JAVA_HOME ?? ""]).find(isJdk) };
}

/** The folder above the `bin` in which the program really lies. */
export function installationOf(program: string): string | undefined {
  const path = findProgram(program);
  return path && dirname(dirname(realpathSync(path)));
}

/** Not its settings.xml, which may hold logins. */
function partsOfMaven(): string[] {
  const maven = installationOf("mvn");
  return maven ? ["bin", "boot", "lib", "conf/logging"].map((part) => join(maven, part)) : [];
}

/** The options that name the user's own store of certificates for Java, if they have one. */
export function trustStoreOptions(): string[] {
  const names = ["GRADLE_OPTS", "MAVEN_OPTS", "JAVA_OPTS", "JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"];
  const words = names.flatMap((name) => parse(process.env[name] ?? "").filter((word) => typeof word === "string"));
  return words.filter((word) => /^-Djavax\.net\.ssl\.trustStore(Type|Password)?=/.test(word));
}

export function certificateFiles(): string[] {
  return realPaths(CERTIFICATE_VARIABLES.flatMap((name) => process.env[name] ?? []));
}

/** What programs load from beside their folder. In a plain `~/.local`, `share` is the user's data, not theirs. */
function supportOf(programs: string): string[] {
  const isConda = existsSync(join(programs, "../conda-meta"));
  const folders = ["lib", "libexec", "include", "pyvenv.cfg", ...(isConda ? ["share", "ssl"] : [])];
  return folders.map((folder) => join(programs, "..", folder));
}

/** Those that say where tools and certificates are, and how to speak. All others stay outside. */
export function passedVariables(): NodeJS.ProcessEnv {
  const isPassed = (name: string): boolean =>
    [...TOOLCHAIN_VARIABLES, ...CERTIFICATE_VARIABLES].includes(name) || OTHER_VARIABLES.test(name);
  const passed = Object.entries(process.env).filter(([name]) => isPassed(name));
  return { ...Object.fromEntries(passed), PATH: searchPath().join(delimiter) };
}

export function findProgram(name: string): string | undefined {
  return searchPath()
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

export function realPaths(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => isAbsolute(path) && existsSync(path)).map((path) => realpathSync(path)))];
}

/** The user's PATH, less what `npm start` put in front of it. A link in a private folder would not be there to follow. */
function searchPath(): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return realPaths(folders.filter((folder) => !/node_modules\/\.bin$|node-gyp-bin$/.test(folder)));
}
