// The user's settings for package managers that are set up by a file, as a sandbox gets them. Pure.
// A Worker's copy holds only what is known to be no login. Setup's is whole, but for what would lead round the proxy.
import { parse as parseToml, stringify as toToml } from "smol-toml";
import { parse as parseYaml, stringify as toYaml } from "yaml";
import { mavenSettingsForSetup, mavenSettingsForWorkers } from "./maven-settings.ts";

type Settings = Record<string, unknown>;

interface SettingsFile {
  forWorkers(text: string): string;
  forSetup?(text: string): string;
}

const WITHHELD = "withheld";
const MENTIONS_A_LOGIN = /passw|credential|token|secret|auth|key|:\/\/[^/\s]*@/i;
const PLAIN_URL = /^https?\\?:\/\/[^\s?]+$/;
/** In a Gradle script, what comes before the name of a group, a repository, a property or a variable. */
const TAKES_A_NAME =
  /\b((in|ex)clude\w+|name *=?|id|classpath|(find|has|get|gradle)Property|property|getenv|environmentVariable|(starts|ends)With|contains) *\(? *$/;
const GRADLE_PROXY = /^\s*systemProp\.\w+\.(proxy\w+|nonProxyHosts)\b.*$/gm;

/** Yarn 2 and later ignore the usual variables. With its packages in the project, a person's checkout can have them too. */
const YARN_IN_A_SANDBOX = {
  httpProxy: `\${HTTP_PROXY:-}`,
  httpsProxy: `\${HTTPS_PROXY:-}`,
  enableGlobalCache: false,
  enableTelemetry: false,
};

/** By their paths in the home. */
const FILES: Record<string, SettingsFile> = {
  ".m2/settings.xml": { forWorkers: mavenSettingsForWorkers, forSetup: mavenSettingsForSetup },
  ".gradle/gradle.properties": { forWorkers: gradleProperties, forSetup: (text) => text.replace(GRADLE_PROXY, "") },
  ".gradle/{init.gradle,init.gradle.kts,init.d/*.gradle,init.d/*.gradle.kts}": { forWorkers: gradleScript },
  ".config/uv/uv.toml": {
    forWorkers: (text) =>
      toToml(
        only(
          parseToml(text),
          /^(pip|index|(extra-)?index-url|index-strategy|name|url|default|explicit|format|native-tls|system-certs)$/,
        ),
      ),
  },
  ".yarnrc": { forWorkers: (text) => linesLike(text, /^"?(@\S+:)?registry"? /) },
  ".yarnrc.yml": {
    forWorkers: (text) =>
      toYaml({
        ...only(parseYaml(text), /^(npmRegistryServer|npmScopes(\.[^.]+)?|unsafeHttpWhitelist|nodeLinker)$/),
        ...YARN_IN_A_SANDBOX,
      }),
    forSetup: (text) => toYaml({ ...parseYaml(text), ...YARN_IN_A_SANDBOX }),
  },
  ".bunfig.toml": { forWorkers: (text) => toToml(only(parseToml(text), /^(install|registry|url|scopes(\.[^.]+)?)$/)) },
  ".bundle/config": { forWorkers: (text) => `---\n${linesLike(text, /^"?BUNDLE_MIRROR__/)}` },
};

export const SETTINGS_FILES = Object.keys(FILES);

/** Nothing if the file cannot be understood, since it may hold a login anywhere. */
export function settingsForWorkers(pattern: string, text: string): string | undefined {
  try {
    return withoutUrlLogins(FILES[pattern]?.forWorkers(text) ?? "");
  } catch {
    return undefined;
  }
}

/** The tool itself says best what is wrong with a file that cannot be understood. */
export function settingsForSetup(pattern: string, text: string): string {
  try {
    return FILES[pattern]?.forSetup?.(text) ?? text;
  } catch {
    return text;
  }
}

export function withoutUrlLogins(text: string): string {
  return text.replace(/(?<=\/\/)[^/\s]*@/g, "");
}

/** Keeps the keys that match, alone or behind their parent's and a dot, at every depth. */
function only(settings: unknown, keys: RegExp, parent = ""): Settings {
  const within = (value: unknown, key: string): unknown => {
    if (Array.isArray(value)) return value.map((each) => within(each, key));
    return typeof value === "object" && value !== null ? only(value, keys, key) : value;
  };
  // A variable that the file names is not there to be filled in.
  const kept = Object.entries(settings ?? {}).filter(
    ([key, value]) =>
      (keys.test(key) || keys.test(`${parent}.${key}`)) &&
      !(typeof value === "string" && withoutUrlLogins(value).includes("$")),
  );
  return Object.fromEntries(kept.map(([key, value]) => [key, within(value, key)]));
}

function linesLike(text: string, pattern: RegExp): string {
  return text
    .split(/\r?\n/)
    .flatMap((line) => (pattern.test(line) ? `${line}\n` : []))
    .join("");
}

/** A build fails if a property that it names is missing, even when it has nothing to download. So the names stay. */
function gradleProperties(text: string): string {
  const entries = text
    .replace(/\\\r?\n\s*/g, "")
    .replace(GRADLE_PROXY, "")
    .matchAll(/^[ \t]*([\w.-]+)[ \t]*[=:][ \t]*(.*?)[ \t]*$/gm);
  const lines = entries.map(([, name = "", value = ""]) => {
    const isHarmless = /^(true|false)$/.test(value) || (PLAIN_URL.test(value) && /url|repo|mirror/i.test(name));
    if (isHarmless) return `${name}=${value}\n`;
    return /^(systemProp|org\.gradle|kotlin|android)\./.test(name) ? "" : `${name}=${WITHHELD}\n`;
  });
  return [...lines].join("");
}

/** A script may keep a login in any string or comment, so one that speaks of logins keeps only addresses and names. */
function gradleScript(text: string): string {
  if (!MENTIONS_A_LOGIN.test(text)) return text;
  const stringOrComment = /("""|'''|"|')((?:\\.|[^\\])*?)\1|\/\/[^\n]*|\/\*.*?\*\//gs;
  return text.replace(stringOrComment, (whole, mark: string | undefined, content: string, at: number) => {
    if (!mark) return "";
    const isHarmless = PLAIN_URL.test(content) || TAKES_A_NAME.test(text.slice(Math.max(0, at - 60), at));
    return isHarmless ? whole : `${mark}${WITHHELD}${mark}`;
  });
}
