// What can be tested of macOS on any machine: the Seatbelt profile that Drover's policy gives. Nothing here runs under it.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { makeMacExtras, withMacRules } from "../../src/hosts/sandbox/macos.ts";
import { basePolicy, filePolicy } from "../../src/hosts/sandbox/policy.ts";
import { assignPorts } from "../../src/hosts/sandbox/services.ts";
import { temporaryFolder } from "../support/temporary.ts";

const FILES = "/Users/me/.drover/workspaces/wrk_a/files";

function profileFor(platform, alsoWritable = []) {
  const { network, enableWeakerNetworkIsolation } = basePolicy(platform);
  const access = {
    writable: [FILES, ...alsoWritable],
    readable: [],
    frozen: [`${FILES}/.git/hooks`],
    hidden: ["/Users", "/Users/me/.drover"],
  };
  const { denyRead, allowRead, allowWrite, denyWrite } = filePolicy(access, [
    "/Users/me/.cargo/bin",
    "/Users/me",
    "/opt/homebrew/bin",
  ]);
  return wrapCommandWithSandboxMacOS({
    command: "true",
    needsNetworkRestriction: true,
    httpProxyPort: 3128,
    allowLocalBinding: network.allowLocalBinding,
    allowMachLookup: network.allowMachLookup,
    enableWeakerNetworkIsolation,
    readConfig: { denyOnly: denyRead, allowWithinDeny: allowRead },
    writeConfig: { allowOnly: allowWrite, denyWithinAllow: denyWrite },
  }).replaceAll("\\", "");
}

/** The paths named by all rules that start with `head`. */
function pathsIn(profile, head) {
  const rules = profile.split(/^(?=\()/m).filter((rule) => rule.startsWith(head));
  return rules.flatMap((rule) => [...rule.matchAll(/\(subpath "([^"]+)"\)/g)].map(([, path]) => path));
}

test("homes are hidden but for the clone and toolchains, Homebrew is not, and only the clone is writable", () => {
  const profile = profileFor("darwin");
  expect(pathsIn(profile, "(deny file-read*")).toEqual(expect.arrayContaining(["/Users", "/Users/me/.drover"]));
  expect(pathsIn(profile, "(deny file-read*").filter((path) => path.startsWith("/opt"))).toEqual([]);
  expect(new Set(pathsIn(profile, "(allow file-read*"))).toEqual(new Set(["/Users/me/.cargo/bin", FILES]));
  expect(new Set(pathsIn(profile, "(allow file-write*"))).toEqual(new Set([FILES]));
  expect(pathsIn(profile, "(deny file-write*")).toContain(`${FILES}/.git/hooks`);
});

test("tests may serve on loopback, Go check certificates and uv ask for proxies, which Linux's policy does not ask for", () => {
  for (const rule of ['(allow network-outbound (remote ip "localhost:*"))', "com.apple.trustd.agent", "configd"]) {
    expect(profileFor("darwin")).toContain(rule);
    expect(profileFor("linux")).not.toContain(rule);
  }
});

test("where Workers share a loopback, a service gets a free port instead of its usual one", async () => {
  const services = { db: { postgres: "shop", user: "shop", port: 5432 } };
  expect(await assignPorts(services, true)).toEqual({ DB_PORT: "5432" });
  const shared = await assignPorts(services, false);
  expect(Object.keys(shared)).toEqual(["PORT", "DB_PORT"]);
  expect(Number(shared.DB_PORT)).toBeGreaterThan(5432);
});

test("PostgreSQL gets its shared memory, and `nice` may lower its own priority", () => {
  for (const rule of ["ipc-sysv-shm", "(allow system-sched (target self))"]) {
    expect(profileFor("darwin")).not.toContain(rule);
    expect(withMacRules(profileFor("darwin"))).toContain(rule);
  }
});

test("a sandbox may write to /dev/fd, and to temporary and cache folders of its own, but not to the user's", async () => {
  const folder = temporaryFolder();
  const parents = ["DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR"].map((name) => join(folder, name));
  for (const parent of parents) mkdirSync(parent);
  writeFileSync(join(folder, "getconf"), `#!/bin/sh\necho "${folder}/$1/"`, { mode: 0o700 });
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());

  const [one, other] = [await makeMacExtras(), await makeMacExtras()];
  const foldersOf = ({ variables }) => parents.map((parent) => join(parent, variables.DIRHELPER_USER_DIR_SUFFIX));
  expect(new Set(pathsIn(profileFor("darwin", one.writable), "(allow file-write*"))).toEqual(
    new Set([FILES, "/dev/fd", ...foldersOf(one)]),
  );
  await one.remove();
  expect([...foldersOf(one), ...foldersOf(other)].map(existsSync)).toEqual([false, false, true, true]);
});
