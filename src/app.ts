// Builds the parts and connects them, with services.ts. Nothing else does.

import { hash, randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createAgent } from "./agent/agents.ts";
import { Dispatcher } from "./agent/dispatcher.ts";
import { BUILT_IN } from "./built-in.ts";
import { landingSettings } from "./changes/ahead.ts";
import { Grants } from "./channels/accounts/grants.ts";
import { holdingsOf, openAccounts } from "./channels/accounts/holdings.ts";
import { Connections } from "./channels/connections.ts";
import { cloneUrlOf, forgeAt, gitLoginFor, recogniseForge } from "./channels/forge-access.ts";
import { GitHubApp } from "./channels/github-app.ts";
import { connectChannels, locate } from "./channels/registry.ts";
import { tellOwnerToSignIn } from "./channels/tools/oauth/telling.ts";
import { Toolbox } from "./channels/tools/toolbox.ts";
import { backupBeforeUpgrade } from "./cluster/backups/backups.ts";
import { leaveRestoredHosts } from "./cluster/moving.ts";
import { Node } from "./cluster/node.ts";
import { connectedNodes, enrolNode } from "./cluster/roster.ts";
import { documentsOf } from "./context/indexing.ts";
import { Embeddings } from "./context/search/embeddings.ts";
import { APP_FORM_PATH } from "./core/api/github-app-routes.ts";
import { OWNER, privateTo } from "./core/authority.ts";
import { readConfigFile } from "./core/config-file.ts";
import type { Refusal } from "./core/errors.ts";
import { findToken, type Home, homeOf, makeToken, nodeNameOf, portOf } from "./core/home.ts";
import { ROUTER, WATCHDOG } from "./core/ids.ts";
import { lockHome } from "./core/lock.ts";
import { keepLogIn, log, logAsJson } from "./core/log.ts";
import type { DeclaredRepo, Repo } from "./core/repos.ts";
import { credentialFilesOf, keepSecret, keepSecretsOf } from "./core/secrets.ts";
import type { Feature, FeatureParts } from "./features/feature.ts";
import { governance } from "./features/governance/feature.ts";
import { guesses } from "./features/guesses/feature.ts";
import { lessons } from "./features/lessons/feature.ts";
import { pipelines } from "./features/pipelines/feature.ts";
import { plans } from "./features/plans/feature.ts";
import { routine } from "./features/routine/feature.ts";
import { showing } from "./features/showing/feature.ts";
import { skills } from "./features/skills/feature.ts";
import { timers } from "./features/timers/feature.ts";
import { untested } from "./features/untested/feature.ts";
import { findDeclaredRepos, MissingRepos, type RepoFlags } from "./hosts/declared-repos.ts";
import type { ForgeLogin } from "./hosts/git/source.ts";
import { readPressure } from "./hosts/limits/pressure.ts";
import { Runner } from "./hosts/runner.ts";
import { SandboxRuntime } from "./hosts/sandbox/runtime.ts";
import { termsOfNode } from "./hosts/terms.ts";
import { ModelConnection } from "./model/connect.ts";
import { chooseModels } from "./model/lineup.ts";
import { Models, type ModelsParts } from "./model/models.ts";
import { endRaisesOfLoweredCaps } from "./model/spending.ts";
import { liftRaisedCaps } from "./permissions/caps.ts";
import { CodingAgents, modelsOfAgents } from "./roles/coding-agents/agents.ts";
import { Gateway } from "./roles/coding-agents/gateway.ts";
import { buildRoles, type Roles } from "./roles/roles.ts";
import { announceOutage } from "./roles/router/holdups.ts";
import { loadTeam, modelsOf } from "./roles/team/team.ts";
import { Vitals } from "./roles/watchdog/vitals.ts";
import { Auth } from "./server/auth/auth.ts";
import { Members } from "./server/auth/members.ts";
import { TrustedGroups } from "./server/auth/trusted-groups.ts";
import { Daemons } from "./server/daemons.ts";
import { type Listener, listen } from "./server/listen.ts";
import { manifestForm } from "./server/manifest-form.ts";
import { createServer } from "./server/server.ts";
import { type GateParts, TryGate } from "./server/tries/gate.ts";
import { type ServiceParts, startDuties, startOwnServices, wakeRouter } from "./services.ts";
import { readSetting, saveSetting } from "./store/settings.ts";
import { openStore, placeOf, type Store, type Tx } from "./store/store.ts";
import { Vault } from "./store/vault.ts";
import { Capacity } from "./work/capacity.ts";
import { declareRepos, findForges, knownRepos, listRepos } from "./work/repos.ts";

/** Drover runs without any of these. */
const FEATURES: Feature[] = [
  guesses,
  pipelines,
  plans,
  governance,
  lessons,
  skills,
  timers,
  untested,
  showing,
  routine,
];

type AtStop = (step: () => unknown) => void;
type Settings = Awaited<ReturnType<typeof readSettings>>;
/** They are built after the settings are read, and not called before. */
type LaterParts = Pick<FeatureParts, "models"> & { store: Pick<Store, "transact"> };

/** Gives agents other roles, as the benchmark does to build its baselines. */
export type Recast = (roleOf: Roles["roleOf"]) => Roles["roleOf"];

export interface App {
  url: string;
  node: string;
  home: string;
  model: string | undefined;
  repos: Repo[];
  makeSignInLink(): Promise<string>;
  /** Resolves if the node cannot go on. */
  fatal: Promise<Refusal>;
  /** Hands all that it can to the other nodes, and gives the rest a while to end. */
  drain(): Promise<void>;
  stop(): Promise<void>;
}

export async function startApp(
  env: NodeJS.ProcessEnv,
  flags: RepoFlags,
  recast: Recast = (roleOf) => roleOf,
): Promise<App> {
  const undo: (() => unknown)[] = [];
  const atStop: AtStop = (step) => undo.push(step);
  const stop = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    // A fault in the settings shows before the database is opened, which can take seconds.
    let store: Store;
    let parts: ServiceParts;
    const settings = await readSettings(env, flags, atStop, {
      store: { transact: (...args) => store.transact(...args) },
      models: { modelOfSpecialist: (name) => parts.models.modelOfSpecialist(name) },
    });
    const { home, config } = settings;
    store = await openStore(placeOf(env, home), {
      backup: () => backupBeforeUpgrade(home, config.backups),
    });
    atStop(() => store.close());
    const listener = await listen(env.DROVER_HOST || "127.0.0.1", settings.port);
    atStop(listener.close);
    parts = await buildParts(settings, store, atStop);
    parts.roles.roleOf = recast(parts.roles.roleOf);
    return { ...(await serve(settings, parts, listener, atStop)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Reads the settings and the roles, and refuses what cannot work. `drover doctor` does the same. */
export function readFiles(home: Home, models: FeatureParts["models"]) {
  const saved = readConfigFile(home.config);
  const team = loadTeam(home);
  const file = { ...saved, specialistModels: { ...modelsOf(team), ...modelsOfAgents(saved) } };
  const { config } = file;
  const budget = { ...config.budget, timezone: config.timezone, guessShare: config.speculation.share };
  const files = { home, team, file, config, budget };
  // A feature refuses its own settings as it is built.
  const additions = FEATURES.flatMap((feature) => feature({ ...files, models }));
  return { ...files, additions, codingAgents: new CodingAgents(saved, team) };
}

async function readSettings(env: NodeJS.ProcessEnv, flags: RepoFlags, atStop: AtStop, { store, models }: LaterParts) {
  keepSecretsOf(env);
  const home = homeOf(env);
  const port = portOf(env);
  atStop(lockHome(home));
  const name = nodeNameOf(home);
  if (env.DROVER_LOG === "json") logAsJson(name);
  keepLogIn(home.log);
  const files = readFiles(home, models);
  const { file, config, codingAgents } = files;
  const vault = new Vault(home, env);
  const grants = new Grants(store, home, vault);
  const toolbox = new Toolbox(config, home, env, { grants, onNeed: (need) => tellOwnerToSignIn(store, need) });
  const accounts = openAccounts(file, { env, grants });
  const channels = await connectChannels(config.channels, env, accounts);
  const missingRepos = new MissingRepos();
  const findRepos = () => findDeclaredRepos(file, home, flags, (on) => cloneUrlOf(channels, on), missingRepos);
  // The login for those on GitHub may be in the database.
  const mustWait = !channels.github && Object.values(config.repos).some(({ github }) => github);
  const found = mustWait ? undefined : await findRepos();
  const lineup = await chooseModels(file, env);
  codingAgents.requireFittingModels(lineup);
  const token = findToken(home, env) ?? makeToken(home);
  keepSecret(token);
  const databaseUrl = env.DROVER_DATABASE_URL?.trim();
  return {
    ...files,
    env,
    port,
    name,
    toolbox,
    vault,
    grants,
    accounts,
    channels,
    findRepos: async () => found ?? findRepos(),
    missingRepos,
    lineup,
    token,
    databaseUrl,
  };
}

async function buildParts(settings: Settings, store: Store, atStop: AtStop): Promise<ServiceParts> {
  const { env, home, name, team, file, config, budget, accounts, channels, lineup, toolbox, codingAgents } = settings;
  const onOutage: ModelsParts["onOutage"] = (outage, fallback) =>
    store.transact("conversation", (tx) => announceOutage(tx, outage, fallback));
  const models = new Models({ store, lineup, budget, onOutage });
  const { vault, missingRepos } = settings;
  await store.transact("conversation", (tx) => vault.renew(tx));
  const modelConnection = new ModelConnection({ store, vault, file, env, models, lineup });
  await modelConnection.adopt();
  const githubApp = new GitHubApp({ store, vault, config, channels });
  await githubApp.adopt();
  store.registry.register([...BUILT_IN, landingSettings.add(config), ...settings.additions]);

  const runtime = new SandboxRuntime({ ...config.sandbox, home, hidden: credentialFilesOf(env) });
  atStop(() => runtime.close());
  const forgeLogin: ForgeLogin = (on) => gitLoginFor(channels, on);
  const gateway = new Gateway({ store, home, models, budget, agents: codingAgents });
  atStop(() => gateway.stop());
  const terms = termsOfNode(home, config.commits.author, {
    forgeLogin,
    launchAgent: (work, agent) => gateway.launch(work, agent),
  });
  const runner = new Runner({ home, runtime, terms });
  atStop(() => runner.stop());

  const textsOf = async (tx: Tx, ids: string[]) =>
    new Map((await documentsOf(tx, ids)).map(({ id, text }) => [id, text]));
  const embeddings = await Embeddings.open({ store, file, env, budget, textsOf });
  const members = new Members(store, config, Object.keys(channels));
  const groups = new TrustedGroups({ store, config, channels, members });
  const connections = new Connections({
    checkGroups: (forge) => groups.check(forge),
    store,
    channels,
    accounts,
    toolbox,
    surroundings: { home, budget, config },
    config,
  });
  const vitals = new Vitals({
    store,
    node: name,
    models,
    runner,
    everyMs: config.watchdog.everySeconds * 1000,
    settings: hash("sha256", JSON.stringify([{ ...config, repos: null }, [...team]])),
    channels: () => connections.health.list(),
    otherProblems: () =>
      [modelConnection.problem(), githubApp.problem(), ...missingRepos.problems(), embeddings.problem()].filter(
        (each) => each !== undefined,
      ),
  });
  void runtime.problem.then(() => vitals.own().problems?.forEach(log.warn));
  const capacity = new Capacity(config.workers.atOnce, () => ({
    machine: readPressure(),
    msSinceBusy: models.msSinceBusy("worker"),
  }));
  const parts = {
    ...settings,
    capacity,
    store,
    models,
    modelConnection,
    runner,
    embeddings,
    connections,
    vitals,
    members,
    groups,
  };
  const rolesNow = (): Roles =>
    buildRoles({
      expectWork: (count) => runner.places.expect(count),
      ...parts,
      platforms: { connected: Object.keys(channels), locate: (link) => locate(channels, link) },
      holdings: holdingsOf(accounts),
      toolServers: [...toolbox.servers.keys()],
    });
  let roles = rolesNow();
  // Workers get the tools for a forge only once there is one.
  githubApp.onConnected(() => {
    roles = rolesNow();
    connections.add("github");
    store.signal("channels");
  });
  return {
    ...parts,
    githubApp,
    roles: { roleOf: (agent) => roles.roleOf(agent), restart: (step) => roles.restart(step) },
  };
}

async function serve(
  settings: Settings,
  parts: ServiceParts,
  listener: Listener,
  atStop: AtStop,
): Promise<Omit<App, "stop">> {
  const { home, name, config, token, channels, databaseUrl } = settings;
  const { store, models, runner, roles, vitals } = parts;
  const declared = await settings.findRepos();
  const bounds = {
    ownPorts: [listener.port, ...(databaseUrl ? [Number(URL.parse(databaseUrl)?.port || 5432)] : [])],
    capacity: parts.capacity,
  };
  const fatal = Promise.withResolvers<Refusal>();
  const node = await Node.attend({
    store,
    name,
    host: runner,
    bounds,
    config: config.nodes,
    startDuties: (asLead) => startDuties({ ...parts, store: asLead }),
    onFatal: fatal.resolve,
  });
  atStop(() => node.stop());
  const { repos, instance } = await store.transact("conversation", (tx) => join(tx, settings, declared, parts.members));
  await findForges(store, (repo) => recogniseForge(channels, repo));
  await vitals.publish();
  await node.begin();
  const dispatcher = new Dispatcher({ store, models, roleOf: roles.roleOf }, name);
  const isReady = (): boolean => node.isReady;
  const { author } = config.commits;
  const daemons = new Daemons({
    store,
    bounds,
    node: name,
    author,
    isReady,
    forgeAt: (remote) => forgeAt(channels, remote),
  });
  for (const service of [dispatcher, daemons, parts.embeddings, ...startOwnServices(parts)])
    atStop(() => service.stop());

  const { people, publicUrl, tryUrl } = config;
  const auth = new Auth({ store, token, people, publicUrl, localUrl: listener.url, instance });
  const hostNamed: GateParts["hostNamed"] = (host) => (host === name ? runner : daemons.hostNamed(host));
  const gate = new TryGate({ store, publicUrl, tryUrl, hostNamed });
  const server = createServer({ ...parts, toolbox: settings.toolbox, auth, gate, isReady });
  const form = manifestForm({ ...parts, auth });
  const fetch = (request: Request) => (new URL(request.url).pathname === APP_FORM_PATH ? form : server).fetch(request);
  listener.serve({ gate, fetch, upgrade: (...args) => daemons.upgrade(...args) });
  writeFileSync(home.url, `${listener.url}\n`);
  atStop(() => {
    listener.close();
    rmSync(home.url, { force: true });
  });

  async function drain(): Promise<void> {
    const ended = node.drain().then(() => Promise.all([dispatcher.drain(), daemons.stop(), runner.drain()]));
    await Promise.race([ended.then(listener.settled).catch(() => {}), sleep(config.nodes.drainSeconds * 1000)]);
  }
  const model = models.nameFor("router");
  return {
    url: listener.url,
    node: name,
    home: home.root,
    model,
    repos,
    makeSignInLink: () => auth.makeLink(),
    fatal: fatal.promise,
    drain,
  };
}

/** What each start does to the tables, whether the database is new, or was left by a crash, or has other nodes on it. */
async function join(
  tx: Tx,
  settings: Settings,
  declared: DeclaredRepo[],
  members: Members,
): Promise<{ repos: Repo[]; instance: string }> {
  const { name, token, budget } = settings;
  await createAgent(tx, { id: ROUTER, role: "router", audience: privateTo(OWNER) });
  await createAgent(tx, { id: WATCHDOG, role: "watchdog", audience: privateTo(OWNER), person: OWNER.id });
  await leaveRestoredHosts(tx);
  settings.missingRepos.requireSome(declared, [...(await knownRepos(tx)).values()]);
  const others = (await connectedNodes(tx)).filter((node) => node.name !== name);
  const paths = await declareRepos(
    tx,
    declared,
    others.flatMap((node) => node.declared),
  );
  await enrolNode(tx, name, token, paths);
  await members.join(tx, name);
  await endRaisesOfLoweredCaps(tx, budget);
  await liftRaisedCaps(tx, budget);
  wakeRouter(tx);
  const instance = (await readSetting(tx, "instance")) ?? randomUUID();
  await saveSetting(tx, "instance", instance);
  return { repos: await listRepos(tx), instance };
}
