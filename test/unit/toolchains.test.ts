import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { describe, expect, test } from "vitest";
import { repoConfig } from "../../src/core/repo-config.ts";
import { hostsIn } from "../../src/hosts/sandbox/registries.ts";
import { SETTINGS_FILES, settingsForSetup, settingsForWorkers } from "../../src/hosts/sandbox/tool-settings.ts";
import { extendedTrustStore } from "../../src/hosts/sandbox/trust-store.ts";
import { downloadCommands } from "../../src/hosts/templates/downloads.ts";
import { variablesNamedIn } from "../../src/hosts/templates/logins.ts";
import { isOpenable } from "../../src/permissions/network.ts";
import { writeFiles } from "../support/repo.ts";
import { temporaryFolder } from "../support/temporary.ts";

describe("an entry of `hosts`", () => {
  const read = (typed) => repoConfig.safeParse({ path: "/shop", hosts: [typed] });

  test.each([
    ["Packages.Example.COM", "packages.example.com:443"],
    ["example.com.", "example.com:443"],
    ["example.com:80", "example.com:80"],
    ["HTTP://me:pw@example.com/simple/?a=b", "example.com:80"],
    ["git+https://example.com:8443/a.git", "example.com:8443"],
    ["example.com/path", "example.com:443"],
    ["https://*.example.com/*", "*.example.com:443"],
    ["bücher.example", "xn--bcher-kva.example:443"],
    ["192.0.2.7:8081", "192.0.2.7:8081"],
    ["localhost:3000", "localhost:3000"],
  ])("%s opens %s", (typed, address) => expect(read(typed).data.hosts).toEqual([address]));

  test.each([
    ["nexus", "such as nexus.example.com, or its IP address"],
    ["http://Nexus:8081/repository", "has no dot"],
    ["nexus.", "has no dot"],
    ["*.com", "opens too much"],
    ["192.0.2.0/24", "is a range"],
    ["[2001:db8::1]:443", "IPv6"],
    ["::1", "IPv6"],
    ["example.com:0", "needs a port"],
    ["example.com:70000", "needs a port"],
    ["ssh://git@example.com/shop", "needs a port"],
    ...["*", "8080", "10.1", ".example.com", "a*.example.com", "example.com:*", "a%zz.com", "git@example.com:a/b"].map(
      (typed) => [typed, "must be a host, such as"],
    ),
  ])("%s is refused: %s", (typed, remedy) => expect(read(typed).error.issues[0].message).toContain(remedy));

  test("nobody is asked for a host that a go could not open", () => {
    const hosts = ["nexus:8081", "127.1:80", "*.example.com:443", "example.com:7", "example.com:443", "localhost:80"];
    expect(hosts.filter((host) => isOpenable(host, [7]))).toEqual(["example.com:443", "localhost:80"]);
  });
});

describe("the user's settings in a sandbox", () => {
  const url = "https://me:SECRET@mirror.example/a";
  const initScript = SETTINGS_FILES.find((name) => name.includes("init.gradle"));

  test.each([
    [
      ".m2/settings.xml",
      `<?xml version="1.0"?><settings xmlns="x"><!-- SECRET --><servers><server><password>SECRET</password></server></servers>
        <profiles><profile><properties><a>SECRET</a></properties></profile></profiles>
        <mirrors><mirror><url>${url}</url></mirror></mirrors></settings>`,
    ],
    [".gradle/gradle.properties", `repoUrl=${url}\nhook=https://chat.example/SECRET\nany = \\\n SECRET\n# SECRET`],
    [initScript, `def p = 'SECRET' // SECRET\nmaven { url "${url}"; credentials { password """SECRET""" } }`],
    [".config/uv/uv.toml", `password = "SECRET"\n[[index]]\nurl = "${url}"\n# SECRET`],
    [".yarnrc", `registry "${url}"\n"//mirror.example/:_authToken" SECRET`],
    [".yarnrc.yml", `npmAuthToken: SECRET\nnpmScopes:\n  a: { npmRegistryServer: "${url}", npmAuthIdent: SECRET }`],
    [".bunfig.toml", `[install]\nregistry = { url = "${url}", token = "SECRET" }`],
    [".bundle/config", `BUNDLE_MIRROR__ALL: "${url}"\nBUNDLE_MIRROR_EXAMPLE: "SECRET"\nBUNDLE_GEMS__EXAMPLE: SECRET`],
  ])("%s keeps its mirror for Workers, and its logins only for setup", (name, text) => {
    expect(settingsForWorkers(name, text)).not.toContain("SECRET");
    expect(hostsIn(settingsForWorkers(name, text))).toEqual(["mirror.example:443"]);
    expect(settingsForSetup(name, text)).toContain(url);
  });

  test("a Gradle script with a login keeps what it looks up and filters by", () => {
    const script = (login) =>
      `includeGroup "shop"; username = findProperty('user') ?: '${login}'; password = "${login}"`;
    expect(settingsForWorkers(initScript, script("SECRET"))).toBe(script("withheld"));
  });

  test("a file that cannot be understood is withheld", () => {
    expect(settingsForWorkers(".m2/settings.xml", "<settings>SECRET")).toBeUndefined();
  });

  test("each tool's way to name a variable is known", () => {
    const texts = [`<password>\${env.A}</password>`, 'token = "$B"', 'System.getenv("C")', `_authToken=\${D}`];
    expect(variablesNamedIn(texts)).toEqual(["A", "B", "C", "D"]);
  });

  test("a check is lent logins only by the tool that it calls", () => {
    const commands = { check: "./mvnw verify", otherChecks: ["./gradlew check", "npm test"] };
    const lent = (files) => downloadCommands(commands, { files, variables: {} });
    expect(lent({ ".m2/settings.xml": "<mirrors/>", ".npmrc": "_authToken=a" })).toEqual([]);
    expect(lent({ ".m2/settings.xml": "<server>" })).toEqual([expect.stringMatching(/\n\.\/mvnw verify$/)]);
  });
});

test("a JDK's certificates are extended by the user's, and only if it lacks one", async () => {
  const folder = temporaryFolder();
  const [one, two] = rootCertificates;
  const der = (pem) => Buffer.from(pem.replace(/-.*-/g, ""), "base64");
  writeFiles(folder, { cacerts: der(one), "one.pem": one, "two.pem": two });
  const extend = (store, pem) => extendedTrustStore(join(folder, store), [join(folder, pem)]);
  expect(await extend("cacerts", "one.pem")).toBeUndefined();
  const store = await extend("cacerts", "two.pem");
  expect([one, two].map((pem) => store.includes(der(pem)))).toEqual([true, true]);
});
