// A JVM ignores $HOME, $TMPDIR and $HTTPS_PROXY. JAVA_TOOL_OPTIONS can tell it, but it then says so on standard error,
// which fails tests that compare output. So the user's JDK gets a stand-in, whose programs pass the options as arguments.
import { hash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { mkdir, readdir, rename, symlink, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { quote } from "shell-quote";
import { newId } from "../../core/ids.ts";
import { removeTrees } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import { extendedTrustStore } from "./trust-store.ts";
import { certificateFiles, jdksOfUser, passedVariables, trustStoreOptions } from "./view.ts";

/** The sandbox library's. It gives a JVM the proxy and its login, which no option can. */
const PROXY_AGENT = "../vendor/java-proxy-agent/srt-proxy-agent.jar";
/** The programs of a JDK that start a JVM and take its options behind `-J`, as far as builds and tests use them. */
const TOOLS = /^(jar|jarsigner|javac|javadoc|javap|jdeps|jlink|jmod|jpackage|jshell|keytool)$/;

export interface Java {
  readable: string[];
  variablesFor(site: { home: string; temporary: string }): Record<string, string>;
}

const prepared = new Map<string, Promise<Java>>();

/** The stand-ins are kept in `folder`, which no sandbox can write. */
export function prepareJava(folder: string): Promise<Java> {
  const java = prepared.get(folder) ?? prepare(folder);
  prepared.set(folder, java);
  java.catch(() => prepared.delete(folder));
  return java;
}

async function prepare(folder: string): Promise<Java> {
  const { onPath, named } = jdksOfUser();
  const agent = realpathSync(fileURLToPath(new URL(PROXY_AGENT, import.meta.resolve("@anthropic-ai/sandbox-runtime"))));
  const options = [
    `-javaagent:${agent}`,
    // The profile on macOS knows the loopback by its IPv4 address.
    ...(process.platform === "darwin" ? ["-Djava.net.preferIPv4Stack=true"] : []),
    ...trustStoreOptions(),
  ];
  const forPath = onPath ? await standInFor(onPath, folder, options) : undefined;
  const forHome = named && (named === onPath ? forPath : await standInFor(named, folder, options));
  return {
    readable: (forPath ?? forHome) ? [folder] : [],
    variablesFor({ home, temporary }) {
      const forOthers = [...options, `-Duser.home=${home}`, `-Djava.io.tmpdir=${temporary}`]
        .map((option) => `"${option}"`)
        .join(" ");
      return {
        JAVA_TOOL_OPTIONS: forOthers,
        SANDBOX_JAVA_OPTIONS: forOthers,
        ...(forHome && { JAVA_HOME: forHome }),
        ...(forPath && { PATH: [join(forPath, "bin"), passedVariables().PATH].join(delimiter) }),
      };
    },
  };
}

/** It is also the JVM's `java.home`, from which Maven, Gradle and tests start further JVMs. */
async function standInFor(jdk: string, folder: string, given: string[]): Promise<string> {
  // Java 8 has its runtime in a folder of its own.
  const runtime = existsSync(join(jdk, "jre/bin/java")) ? "jre" : "";
  const store =
    trustStoreOptions().length > 0
      ? undefined
      : await extendedTrustStore(join(jdk, runtime, "lib/security/cacerts"), certificateFiles());
  const facts = [jdk, given, store && hash("sha256", store), await readdir(jdk), launcher("", [], "")];
  const target = join(folder, hash("sha256", JSON.stringify(facts)).slice(0, 16));
  if (existsSync(target)) return target;

  const trusted = store ? [`-Djavax.net.ssl.trustStore=${join(target, "trusted.jks")}`] : [];
  const draft = join(folder, newId("tmp"));
  await mirror(jdk, draft, [...given, ...trusted, `-Djava.home=${join(target, runtime)}`]);
  if (store) await writeFile(join(draft, "trusted.jks"), store);
  await orNothing(rename(draft, target));
  await removeTrees(draft);
  return target;
}

async function mirror(original: string, copy: string, options: string[]): Promise<void> {
  await mkdir(copy, { recursive: true });
  for (const name of await readdir(original)) {
    const [from, to] = [join(original, name), join(copy, name)];
    if (name === "bin" || name === "jre") await mirror(from, to, options);
    else if (name !== "java" && !TOOLS.test(name)) await symlink(from, to);
    else await writeFile(to, launcher(from, options, name === "java" ? "" : "-J"), { mode: 0o755 });
  }
}

/** Options that a command has put into JAVA_TOOL_OPTIONS by itself stay there. */
function launcher(program: string, options: string[], prefix: string): string {
  const fixed = quote(options.map((option) => `${prefix}${option}`));
  return `#!/bin/sh
[ "$JAVA_TOOL_OPTIONS" != "$SANDBOX_JAVA_OPTIONS" ] || unset JAVA_TOOL_OPTIONS
exec ${quote([program])} ${fixed} \${HOME:+"${prefix}-Duser.home=$HOME"} \${TMPDIR:+"${prefix}-Djava.io.tmpdir=$TMPDIR"} "$@"
`;
}
