// What can be tested of macOS on any machine: the Seatbelt profile that Drover's policy gives. Nothing here runs under it.
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { expect, test } from "vitest";
import { basePolicy, filePolicy, withSharedMemory } from "../../src/hosts/sandbox/policy.ts";
import { assignPorts } from "../../src/hosts/sandbox/services.ts";

const FILES = "/Users/me/.drover/workspaces/wrk_a/files";

function profileFor(platform) {
  const { network, enableWeakerNetworkIsolation } = basePolicy(platform);
  const access = {
    writable: [FILES],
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

test("tests may serve on loopback and Go may check certificates, which Linux's policy does not ask for", () => {
  for (const rule of ['(allow network-outbound (remote ip "localhost:*"))', "com.apple.trustd.agent"]) {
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

test("PostgreSQL gets the shared memory that it needs", () => {
  expect(withSharedMemory(profileFor("darwin"))).toContain("ipc-sysv-shm");
});
