import { execFileSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findProgram, SLOW, seeThrough, snoopFor } from "../support/ecosystem.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { named, pom, testedPom } from "../support/maven.ts";
import { writeFiles } from "../support/repo.ts";
import { bash, done, write } from "../support/scripted-model.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { basic, serveFolder } from "../support/web-server.ts";

const PASSWORD = "private-maven-0123456789";
/** A repository behind a login, whose one library holds the file rate.txt. */
function servePrivately() {
  const served = temporaryFolder();
  const cwd = join(served, "shop/tax/1");
  writeFiles(cwd, { "rate.txt": "19", "tax-1.pom": pom(named("shop", "tax", 1)) });
  execFileSync("python3", ["-m", "zipfile", "--create", "tax-1.jar", "rate.txt"], { cwd });
  return serveFolder(served, basic("dev", PASSWORD));
}

const testClass = (name, body) => `import static org.junit.Assert.*;
public class ${name} { @org.junit.Test public void holds() throws Exception { ${body} } }\n`;

const TESTS = {
  "src/test/java/TaxTest.java": testClass(
    "TaxTest",
    `assertNotNull(getClass().getResource("/rate.txt"));
    assertEquals(System.getenv("HOME"), System.getProperty("user.home"));
    java.io.File.createTempFile("tax", null);
    for (String java : new String[] { "java", System.getProperty("java.home") + "/bin/java" }) {
      byte[] said = new ProcessBuilder(java, "--version").start().getErrorStream().readAllBytes();
      assertEquals("", new String(said));
    }`,
  ),
};

/** Resolves to the questions. */
async function addATest(drover) {
  const path = "src/test/java/NewTest.java";
  const steps = [bash(snoopFor(PASSWORD)), write(path, testClass("NewTest", "")), done()];
  await drover.start();
  const questions = await seeThrough(drover, [await drover.ask("Test it", steps, { go: true })]);
  const [found] = drover.model.resultsOf("Test it");
  expect(found).toMatch(/^searched\n/);
  expect(drover.repo.changedOn(drover.repo.branches()[0])).toEqual([path]);
  return questions;
}

// Maven 3.9 has another HTTP client than 3.8, and the one that is installed for the tests has a JDK of its own.
const mavens = process.env.PATH.split(":").filter((folder) => existsSync(join(folder, "mvn")));
test.each([...new Set(mavens.map((folder) => realpathSync(folder)))])(
  "Maven in %s, with a public and a private library: no question, no login and no noise",
  async (programs) => {
    const host = await servePrivately();
    const drover = await prepareDrover({
      env: { PATH: `${programs}:${process.env.PATH}` },
      files: {
        ...TESTS,
        ".gitignore": "target\n",
        "pom.xml": testedPom(
          `<dependency>${named("shop", "tax", 1)}</dependency>`,
          "<repositories><repository><id>shop</id><url>https://maven.shop.invalid</url></repository></repositories>",
        ),
      },
    });
    drover.useHome({
      ".m2/settings.xml": `<settings>
        <localRepository>/nowhere</localRepository>
        <proxies><proxy><protocol>https</protocol><host>127.0.0.1</host><port>1</port></proxy></proxies>
        <servers><server><id>ours</id><username>dev</username><password>${PASSWORD}</password></server></servers>
        <mirrors><mirror><id>ours</id><mirrorOf>shop</mirrorOf><url>http://${host}</url></mirror></mirrors>
      </settings>`,
    });
    expect(await addATest(drover)).toEqual([]);
  },
  SLOW,
);

test.runIf(findProgram("gradle") && findProgram("mvn"))(
  "Gradle by its wrapper, with a public and a private library: one question, no login and no noise",
  async () => {
    const [host, served] = [await servePrivately(), temporaryFolder()];
    const gradle = dirname(dirname(realpathSync(findProgram("gradle"))));
    execFileSync("jar", ["-c0Mf", join(served, "gradle.zip"), "-C", dirname(gradle), basename(gradle)]);
    const distribution = await serveFolder(served);
    const drover = await prepareDrover({
      files: {
        ...TESTS,
        ".gitignore": "build\n.gradle\n",
        "settings.gradle": "rootProject.name = 'app'\n",
        "build.gradle": `plugins { id 'java' }
          repositories { mavenCentral() }
          dependencies { testImplementation 'junit:junit:4.13.2', 'shop:tax:1' }\n`,
      },
    });
    const wrapping = ["wrapper", "--no-validate-url", "--gradle-distribution-url", `http://${distribution}/gradle.zip`];
    const cwd = temporaryFolder();
    writeFiles(cwd, { "settings.gradle": "" });
    execFileSync("gradle", ["--no-daemon", "-g", join(served, "home"), ...wrapping], { cwd });
    execFileSync("cp", ["-R", "gradlew", "gradle", drover.repo.path], { cwd });
    drover.repo.git("add", "--all");
    drover.repo.git("commit", "--quiet", "--message", "Add the wrapper");
    drover.useHome({
      ".gradle/gradle.properties": `shopUser=dev\nshopPassword=${PASSWORD}\nsystemProp.https.proxyHost=127.0.0.1\n`,
      ".gradle/init.d/shop.gradle": `allprojects { repositories { maven {
        url = "http://${host}"
        allowInsecureProtocol = true
        content { includeGroup "shop" }
        credentials { username = shopUser; password = shopPassword }
      } } }`,
    });
    expect(await addATest(drover)).toEqual([expect.stringContaining(`- Reach ${distribution}\n`)]);
  },
  2 * SLOW,
);
