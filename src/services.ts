// All that runs by itself once Drover has started: on every node, and on the one that leads.

import { landingChore } from "./changes/landing/chore.ts";
import { sendSummaries } from "./changes/summaries.ts";
import type { Grants } from "./channels/accounts/grants.ts";
import type { HeldAccount } from "./channels/accounts/holdings.ts";
import type { Connections } from "./channels/connections.ts";
import { recogniseForge } from "./channels/forge-access.ts";
import type { GitHubApp } from "./channels/github-app.ts";
import type { Channels } from "./channels/registry.ts";
import { backUpIfDue } from "./cluster/backups/backups.ts";
import { recoverJobs } from "./cluster/job-results.ts";
import { reclaimRested } from "./cluster/resting.ts";
import { startIndexer } from "./context/indexer.ts";
import type { Embeddings } from "./context/search/embeddings.ts";
import { OWNER } from "./core/authority.ts";
import type { Config } from "./core/config-file.ts";
import { OUTSIDE } from "./core/errands.ts";
import { FORGE_NAMES } from "./core/forge.ts";
import type { Home } from "./core/home.ts";
import { ROUTER } from "./core/ids.ts";
import { chaseDecisions } from "./decisions/reminders.ts";
import type { MissingRepos } from "./hosts/declared-repos.ts";
import type { Runner } from "./hosts/runner.ts";
import { startEraser } from "./intake/forgetting/eraser.ts";
import { applyRetention } from "./intake/retention.ts";
import type { ModelConnection } from "./model/connect.ts";
import type { Models } from "./model/models.ts";
import type { Budget } from "./model/spending.ts";
import { postNotice, wasToldLately } from "./notices/notices.ts";
import { findPerson } from "./notices/whereabouts.ts";
import { editableNames, readOwnText, shareOwnText } from "./roles/common/editable.ts";
import type { Roles } from "./roles/roles.ts";
import { Summariser } from "./roles/summary/summariser.ts";
import { Triage } from "./roles/triage/triage.ts";
import { judgeSuspects } from "./roles/watchdog/judging.ts";
import { Patrol } from "./roles/watchdog/patrol.ts";
import type { Vitals } from "./roles/watchdog/vitals.ts";
import { seeOffUnclaimedMembers } from "./server/auth/former-members.ts";
import type { Members } from "./server/auth/members.ts";
import { CHECK_GROUPS_MS, type TrustedGroups } from "./server/auth/trusted-groups.ts";
import type { Chore } from "./store/chores.ts";
import { chores, startChores } from "./store/chores.ts";
import type { Store, Tx } from "./store/store.ts";
import { type Service, Sweeper } from "./store/sweeper.ts";
import type { Capacity } from "./work/capacity.ts";
import { releaseFollowers } from "./work/followers.ts";
import { admitQueued } from "./work/queue.ts";
import { askOrphanedQuestions } from "./work/reports.ts";
import { findForges, verifyAddedRepos } from "./work/repos.ts";

const SHARE_FILES_MS = 2000;
const REPEAT_CAVEAT_MS = 7 * 24 * 3600_000;

export interface ServiceParts {
  store: Store;
  models: Models;
  runner: Runner;
  capacity: Capacity;
  channels: Channels;
  connections: Connections;
  accounts: HeldAccount[];
  grants: Grants;
  githubApp: GitHubApp;
  embeddings: Embeddings;
  vitals: Vitals;
  roles: Roles;
  home: Home;
  config: Config;
  budget: Budget;
  modelConnection: ModelConnection;
  missingRepos: MissingRepos;
  members: Members;
  groups: TrustedGroups;
}

export function startOwnServices(parts: ServiceParts): Service[] {
  const { store, vitals, config, modelConnection, missingRepos, members } = parts;
  const everyMs = config.watchdog.everySeconds * 1000;
  const own = [
    new Sweeper("Adopting the model", store, ["settings"], async () => {
      if (await modelConnection.adopt()) await store.transact("conversation", async (tx) => wakeRouter(tx));
    }),
    new Sweeper("Adopting the GitHub App", store, ["settings"], () => parts.githubApp.adopt()),
    new Sweeper("Adopting the members", store, ["settings"], () => members.adopt()),
    new Sweeper("Taking readings", store, ["channels", "repos"], async () => {
      if (await missingRepos.lookAgain()) await store.transact("work", async (tx) => tx.signal("repos"));
      await vitals.publish();
    }).every(everyMs),
    tellCaveats(parts).every(everyMs),
  ];
  return store.isShared ? [...own, shareFiles(parts)] : own;
}

export async function startDuties(parts: ServiceParts): Promise<Service[]> {
  const { store, models, embeddings, home, config } = parts;
  const triage = { store, models, home, people: config.people };
  return [
    await startConnections(parts),
    ...startUpkeep(parts),
    startIndexer(store),
    startEraser(store),
    embeddings.workOffBacklog(),
    new Summariser(store, models),
    new Triage(triage, "askers"),
    new Triage(triage, "members"),
    new Triage(triage, "outsiders"),
    ...startWatchdog(parts),
  ];
}

/** When a channel is added they all begin again, as they do under a new leader. */
async function startConnections({ store, connections, githubApp }: ServiceParts): Promise<Service> {
  let running: Service[] = [];
  let isOutdated = true;
  const stopRunning = () => Promise.all(running.splice(0).map((service) => service.stop()));
  async function renew(): Promise<void> {
    if (!isOutdated) return;
    await stopRunning();
    await store.transact("conversation", (tx) => recoverJobs(tx, OUTSIDE));
    isOutdated = false;
    running = connections.startAsLeader(store);
  }
  await renew();
  const renewing = new Sweeper("Connecting a new channel", store, [], renew);
  const stopListening = githubApp.onConnected(() => {
    isOutdated = true;
    renewing.request();
  });
  return {
    async stop() {
      stopListening();
      await Promise.all([renewing.stop().then(stopRunning), stopRunning()]);
    },
  };
}

/** It may have been waiting for a model or a higher cap. */
export function wakeRouter(tx: Tx): void {
  tx.wake(ROUTER);
  tx.signal("messages");
}

/** Such as a local model's small window. A restart does not say it again at once. */
function tellCaveats({ store, modelConnection }: ServiceParts): Sweeper {
  const told = new Set<string>();
  return new Sweeper("Telling of the models' limits", store, ["messages", "notices"], async () => {
    for (const lead of modelConnection.caveats().filter((caveat) => !told.has(caveat))) {
      await store.transact("work", async (tx) => {
        if (await wasToldLately(tx, lead, REPEAT_CAVEAT_MS)) return;
        await postNotice(tx, { kind: "blocked", to: await findPerson(tx, OWNER), topic: lead, lead });
      });
      told.add(lead);
    }
  });
}

/** What is saved in this node's home must reach the others, even if nothing here reads it. */
function shareFiles({ store, home, grants }: ServiceParts): Service {
  let shared: string | undefined;
  return new Sweeper("Sharing the home's files", store, [], async () => {
    await grants.takeInAll();
    const names = editableNames(store);
    const texts = JSON.stringify(names.map((name) => readOwnText(home, name)));
    if (texts === shared) return;
    await store.transact("work", async (tx) => {
      for (const name of names) await shareOwnText(tx, home, name);
    });
    shared = texts;
  }).every(SHARE_FILES_MS);
}

function startUpkeep(parts: ServiceParts): Service[] {
  const { store, runner, channels, capacity, config } = parts;
  const often = (ms: number): number => Math.min(Math.max(ms, 500), 60_000);
  const restMs = config.workers.reclaimAfterMinutes * 60_000;
  const remindMs = config.decisions.remindAfterMinutes * 60_000;
  const own: Chore[] = [
    {
      name: "Reminding of decisions",
      everyMs: often(remindMs),
      run: (tx) => chaseDecisions(tx, config.people, remindMs, Date.now()),
    },
    {
      name: "Reclaiming workspaces",
      everyMs: often(restMs),
      run: (tx) => reclaimRested(tx, new Date(Date.now() - restMs)),
    },
    { name: "Seeing off former members", signals: ["hosts"], run: seeOffUnclaimedMembers },
    landingChore(config.landing),
    {
      name: "Speaking for groups",
      signals: ["work", "hosts"],
      async run(tx) {
        await askOrphanedQuestions(tx);
        return sendSummaries(tx);
      },
    },
    {
      name: "Starting queued work",
      signals: ["work", "hosts"],
      async run(tx) {
        await releaseFollowers(tx);
        return admitQueued(tx, capacity, config.speculation.share);
      },
    },
  ];
  return [
    new Sweeper("Backing up", store, [], () => backUpIfDue(store, parts.home, config.backups)).every(3600_000),
    new Sweeper("Trimming old output", store, [], () => applyRetention(store, config.retention.days, new Date())).every(
      3600_000,
    ),
    new Sweeper("Checking the trusted groups", store, [], async () => {
      for (const forge of FORGE_NAMES) await parts.groups.check(forge);
    }).every(CHECK_GROUPS_MS),
    new Sweeper("Adding repositories", store, ["repos"], async () => {
      await findForges(store, (repo) => recogniseForge(channels, repo));
      await verifyAddedRepos(store, (repo) => runner.places.verify(repo));
    }),
    ...startChores(store, [...own, ...chores.in(store)]),
  ];
}

/** Judging waits for a model, so it has a timer of its own, and holds up no repair. */
function startWatchdog(parts: ServiceParts): Service[] {
  const { store, models, roles, config } = parts;
  const everyMs = config.watchdog.everySeconds * 1000;
  const patrol = new Patrol(parts);
  const shutdown = new AbortController();
  const judge = (): Promise<void> => judgeSuspects({ store, models, restart: roles.restart }, shutdown.signal);
  return [
    new Sweeper("Patrolling", store, [], () => patrol.round()).every(everyMs),
    new Sweeper("Judging Workers", store, [], judge).every(everyMs),
    { stop: async () => shutdown.abort() },
  ];
}
