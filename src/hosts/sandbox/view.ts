// What of the machine a Worker can see: its files and its variables.
import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";

/** Where people and programs keep private things. Workers find these empty. */
const PRIVATE_FOLDERS = ["/home", "/root", "/Users", "/tmp", "/var/tmp", "/run", "/mnt", "/media", "/Volumes"];

/** Parts of the user's home that hold toolchains and no logins, such as `.cargo/bin` but not `.cargo`. */
const TOOLCHAINS = [
  ".asdf",
  ".bun/bin",
  ".cargo/bin",
  ".local/share/fnm",
  ".local/share/mise",
  ".local/share/pipx/venvs",
  ".local/share/uv/python",
  ".local/share/uv/tools",
  ".nvm/versions",
  ".pyenv",
  ".rbenv",
  ".rustup",
  ".sdkman/candidates",
  ".tool-versions",
  ".volta",
];

/** Variables that say where tools and certificates are, and how to speak. All others stay outside. */
const PASSED_VARIABLES =
  /^(LANG|LC_\w+|TZ|USER|LOGNAME|(PYENV|RBENV)_(ROOT|VERSION)|(RUSTUP|JAVA|VOLTA)_HOME|RUSTUP_TOOLCHAIN|GOROOT|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|PIP_CERT|GIT_SSL_CAINFO)$/;

export function privateFolders(): string[] {
  return realPaths([homedir(), tmpdir(), ...PRIVATE_FOLDERS]).filter((folder) => folder !== "/");
}

/** Relative to the user's home. */
export function installedToolchains(): string[] {
  return TOOLCHAINS.filter((folder) => existsSync(join(homedir(), folder)));
}

/** The user's toolchains and programs, which Workers may read even where they lie in a private folder. */
export function toolFolders(): string[] {
  const programs = [dirname(process.execPath), ...searchPath()].filter((folder) =>
    /^(s?bin|shims)$/.test(basename(folder)),
  );
  const libraries = realPaths(programs).map((folder) => join(folder, "../lib"));
  const certificates = Object.entries(passedVariables()).flatMap(
    ([name, path]) => (/CERT|CA/.test(name) && path) || [],
  );
  const toolchains = installedToolchains().map((folder) => join(homedir(), folder));
  return realPaths([...toolchains, ...programs, ...libraries, ...certificates]);
}

export function passedVariables(): NodeJS.ProcessEnv {
  const passed = Object.entries(process.env).filter(([name]) => PASSED_VARIABLES.test(name));
  return { ...Object.fromEntries(passed), PATH: searchPath().join(delimiter) };
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

export function realPaths(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => isAbsolute(path) && existsSync(path)).map((path) => realpathSync(path)))];
}

/** The user's PATH, less what `npm start` put in front of it. */
function searchPath(): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.filter((folder) => isAbsolute(folder) && !/node_modules\/\.bin$|node-gyp-bin$/.test(folder));
}
