// Three nodes and two devices, each in a network namespace of its own, around PostgreSQL, Gitea and a chat.
import { join } from "node:path";
import { execa } from "execa";
import { makeTargets } from "./chaos-landing.ts";
import { Daemon, hostIs } from "./daemon.ts";
import { Drover } from "./drover.ts";
import { startGitea } from "./gitea.ts";
import { expose, HUB, makeBridge, makeMachine, startBalancer } from "./namespaces.ts";
import { startPostgres } from "./postgres.ts";
import { startTelegram, USER } from "./telegram.ts";

const PORT = 7433;
const DEVICES = ["laptop", "desk"];

export async function startCluster() {
  makeBridge();
  const [postgres, forge, chat] = await Promise.all([startPostgres({ alsoOn: HUB }), startGitea(), startTelegram()]);
  const repos = {};
  for (const name of ["shop", ...DEVICES])
    repos[name] = await forge.createRepo({ name, isPublic: false, files: { "README.md": "Hello\n" } });
  const forgeUrl = await expose(forge.webUrl);
  const settingsOf = (name) => ({
    gitea: repos[name].room,
    check: "test -e result.txt",
    ...(name !== "shop" && { host: name }),
  });
  const config = {
    people: { lead: { role: "owner", telegram: USER.id } },
    repos: Object.fromEntries(Object.keys(repos).map((name) => [name, settingsOf(name)])),
    channels: { gitea: { url: forgeUrl }, telegram: { url: await expose(chat.url) } },
    budget: { dayTokens: 1e12 },
    nodes: { lostAfterSeconds: 5 },
    watchdog: { everySeconds: 5 },
  };
  const first = await Drover.prepare({ server: postgres.url }, { config, env: { ...forge.env, ...chat.env } });
  const targets = await makeTargets(first.folder, DEVICES[0]);
  first.configure({ repos: { ...config.repos, ...targets.repos } });
  Object.assign(first.env, {
    DROVER_HOST: "0.0.0.0",
    DROVER_PORT: String(PORT),
    DROVER_MODEL_URL: await expose(first.model.url),
    DROVER_DATABASE_URL: first.env.DROVER_DATABASE_URL.replace("127.0.0.1", HUB),
  });
  const nodes = [first, first.sibling("second"), first.sibling("third")];
  for (const [index, node] of nodes.entries()) {
    const machine = await makeMachine(index + 2);
    Object.assign(node, machine, { fixedUrl: `http://${machine.address}:${PORT}` });
  }
  await Promise.all(nodes.map((node) => node.start()));

  const balancer = await startBalancer(
    first.folder,
    nodes.map(({ address }) => address),
    PORT,
  );
  const daemons = [];
  for (const [index, name] of DEVICES.entries()) {
    const path = join(first.folder, "code", name);
    await execa("git", ["clone", "--quiet", repos[name].gitUrlFor("owner").replace("127.0.0.1", HUB), path]);
    const options = {
      server: balancer.url,
      args: ["--repo", path],
      settings: index === 0 ? targets.lending : {},
      env: { NODE_EXTRA_CA_CERTS: balancer.certificate },
    };
    daemons.push(Object.assign(await Daemon.pair(first, name, options), await makeMachine(index + 10)).start());
  }
  for (const name of DEVICES) await hostIs(first, name, "present");

  async function stop() {
    await Promise.all([...daemons, ...nodes].map((each) => each.kill("SIGKILL")));
    await Promise.all([first.dispose(), postgres.stop(), forge.stop()]);
  }
  return { nodes, daemons, postgres, chat, repos, targets, model: first.model, folder: first.folder, stop };
}
