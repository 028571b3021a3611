// The commands that give a sandbox a browser: `playwright-cli`, and stand-ins for Chromium's own.
import { copyFileSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { quote } from "shell-quote";
import { type Chromium, type FindProgram, findChromiums } from "./find.ts";
import { withoutSingleton } from "./singleton.ts";

const PLAYWRIGHT = dirname(fileURLToPath(import.meta.resolve("playwright-core/package.json")));

/** The first takes away Chromium's wider idea of what is local. */
const LOCAL_HOSTS = ["<-loopback>", "localhost", "*.localhost", "127.0.0.1", "[::1]", "0.0.0.0"];
/** It asks these on a page's behalf, with that page's login to the proxy. Round the proxy, they lead nowhere. */
const CHROMIUMS_OWN_HOSTS = [
  "content-autofill.googleapis.com",
  "safebrowsing.googleapis.com",
  "update.googleapis.com",
  "*-pa.googleapis.com",
  "clients*.google.com",
  "*.clients.google.com",
  "mtalk.google.com",
  "*.gvt1.com",
];

/** What each sandbox needs to have it. */
export interface Browser {
  /** For the front of PATH. */
  commands: string;
  readable: string[];
  variables: Record<string, string>;
}

/** The system whose sandbox it will run in. */
type Confinement = NodeJS.Platform | "none";

/** Fills `folder` afresh. Nothing if this machine has no browser that would run. */
export function writeBrowserCommands(
  folder: string,
  confinement: Confinement,
  findProgram: FindProgram,
): Browser | undefined {
  rmSync(folder, { recursive: true, force: true });
  const filter = confinement === "linux" && findProgram("perl") && withoutSingleton(process.arch);
  const usable = findChromiums(findProgram).filter(({ isShell }) => isShell || filter || confinement === "none");
  const [best] = usable;
  if (!best) return undefined;

  const [commands, filterFile] = [join(folder, "bin"), join(folder, "without-singleton.pl")];
  mkdirSync(commands, { recursive: true });
  if (filter) writeFileSync(filterFile, filter);
  const write = (name: string, script: string): string => {
    writeFileSync(join(commands, name), `#!/usr/bin/env bash\n${script}\n`, { mode: 0o700 });
    return join(commands, name);
  };
  const standIn = (chromium: Chromium): string => write(chromium.name, launcher(chromium, confinement, filterFile));
  // Of two with one name, the better is written last.
  for (const chromium of [{ ...best, name: "chromium" }, ...usable.toReversed()]) standIn(chromium);
  const program = join(commands, best.name);
  write("playwright-cli", driver(program, copyLoopback(folder), confinement));
  return {
    commands,
    readable: [realpathSync(PLAYWRIGHT), ...usable.flatMap((chromium) => chromium.folder ?? [])],
    // For Karma, Lighthouse and Puppeteer.
    variables: { CHROME_BIN: program, CHROME_PATH: program, PUPPETEER_EXECUTABLE_PATH: program },
  };
}

function launcher({ program, isShell }: Chromium, confinement: Confinement, filterFile: string): string {
  if (confinement === "none")
    return `exec ${quote([program, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])])} "$@"`;
  // Its own sandbox does not start inside ours. On macOS, its processes would have to register a Mach service.
  const command = quote([program, "--no-sandbox", ...(confinement === "darwin" ? ["--single-process"] : [])]);
  // It cannot take the proxy's login from these, and would wait for somebody to type it.
  const direct = "unset {http,https,all,ftp}_proxy {HTTP,HTTPS,ALL,FTP}_PROXY";
  if (isShell) return `${direct}\nexec ${command} "$@"`;
  // What it takes for its socket is a pipe on which nothing ever comes. It still wants that socket's path to be short.
  return `${direct}\nTMPDIR=/tmp PERL_BADLANG=0 exec perl ${quote([filterFile])} ${command} "$@" 0<> <(:)`;
}

/** Only the driver's pages get the proxy's login. So the browser's background requests stop there, and become no decisions. */
function driver(program: string, loopback: string, confinement: Confinement): string {
  const start = [
    "--import",
    pathToFileURL(loopback).href,
    join(realpathSync(PLAYWRIGHT), "lib/tools/cli-client/cli.js"),
  ];
  return `[ "$PLAYWRIGHT_MCP_EXECUTABLE_PATH" ] || export PLAYWRIGHT_MCP_EXECUTABLE_PATH=${quote([program])}
export PLAYWRIGHT_MCP_SANDBOX=false
export PLAYWRIGHT_MCP_OUTPUT_DIR="$TMPDIR/browser" PLAYWRIGHT_MCP_FILE_PATHS=absolute
export PLAYWRIGHT_MCP_PROXY_SERVER="$HTTP_PROXY" PLAYWRIGHT_MCP_PROXY_BYPASS='${[...LOCAL_HOSTS, ...CHROMIUMS_OWN_HOSTS].join(",")}'
export PWTEST_SOCKETS_DIR="${confinement === "linux" ? "/tmp" : "$TMPDIR"}/pw"
node=${quote([process.execPath])}
[ -x "$node" ] || node=node
exec "$node" ${quote(start)} "$@"`;
}

function copyLoopback(folder: string): string {
  const extension = extname(import.meta.filename);
  const copy = join(folder, extension === ".ts" ? "loopback.mts" : "loopback.mjs");
  copyFileSync(join(import.meta.dirname, `loopback${extension}`), copy);
  return copy;
}
