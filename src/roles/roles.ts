// Every role, with its tools.

import { startAfresh } from "../agent/compacting.ts";
import type { LoopParts } from "../agent/loop.ts";
import type { Role } from "../agent/role.ts";
import type { Embeddings } from "../context/search/embeddings.ts";
import type { Holdings } from "../core/accounts.ts";
import type { Agent } from "../core/agents.ts";
import type { RoomAddress } from "../core/authority.ts";
import { isForge } from "../core/forge.ts";
import type { Runner } from "../hosts/runner.ts";
import type { Store } from "../store/store.ts";
import { knownRepos } from "../work/repos.ts";
import type { CodingAgents } from "./coding-agents/agents.ts";
import { withCodingAgents } from "./coding-agents/driver.ts";
import { routerTools, workerVariants } from "./common/slots.ts";
import { personalTools } from "./personal/tools.ts";
import { type ExpectWork, routerRole } from "./router/router.ts";
import { specialistRole } from "./team/role.ts";
import type { Team } from "./team/team.ts";
import type { Restart } from "./watchdog/interventions.ts";
import { watchdogRole } from "./watchdog/role.ts";
import type { WatchdogParts } from "./watchdog/tools.ts";
import { outsideTools } from "./worker/outside-tools.ts";
import { forWorker } from "./worker/personal-tools.ts";
import { platformTools } from "./worker/platform-tools.ts";
import { subagentRole } from "./worker/subagent.ts";
import { webTools } from "./worker/web-tools.ts";
import { workerRole } from "./worker/worker.ts";
import { withAbility } from "./worker/worker-tool.ts";

export interface RolesParts extends Omit<WatchdogParts, "library" | "restart" | "shell"> {
  store: Store;
  runner: Runner;
  platforms: { connected: string[]; locate(link: string): RoomAddress | undefined };
  holdings: Holdings;
  toolServers: string[];
  codingAgents: CodingAgents;
  embeddings: Embeddings;
  team: Team;
  expectWork: ExpectWork;
}

export interface Roles {
  roleOf: LoopParts["roleOf"];
  restart: Restart;
}

export function buildRoles(parts: RolesParts): Roles {
  const { store, runner, platforms, holdings, embeddings, home, config, team } = parts;
  const library = { embeddings, zones: config };
  const { connected, locate } = platforms;
  const onPlatforms = platformTools({
    hasChannels: connected.length > 0,
    hasForges: connected.some(isForge),
    locate,
  });
  const personal = personalTools(holdings, config);
  const onAccounts = withAbility("platforms", forWorker(personal, holdings));
  const beyondSandbox = {
    ...withAbility("platforms", onPlatforms),
    ...(onPlatforms.read_link && withAbility(["platforms", "plan"], { read_link: onPlatforms.read_link })),
    ...onAccounts,
    ...withAbility(["platforms", "plan"], outsideTools(parts.toolServers)),
    ...webTools(config.web),
  };
  const worker = withCodingAgents(workerRole(home, beyondSandbox, library, store), parts.codingAgents);
  const restart: Restart = (step) => startAfresh(step, worker.tools, worker.windowTokens);
  const shell = async (command: string): Promise<string> =>
    runner.places.runOnLog(command, [...(await store.transact("work", knownRepos)).keys()]);
  const roles: Partial<Record<Agent["role"], Role>> = {
    router: routerRole(home, personal, library, config.context.inlineTokens, routerTools.in(store), parts.expectWork),
    subagent: subagentRole(library),
    watchdog: watchdogRole({ ...parts, library, restart, shell }),
  };
  for (const { role, from } of workerVariants.in(store))
    roles[role] = from(workerRole(home, onAccounts, library, store));
  const specialists = new Map([...team].map(([name, each]) => [name, specialistRole(each, worker, store)]));
  // An agent whose role has since been deleted is an ordinary Worker.
  return { roleOf: ({ role, specialist }) => specialists.get(specialist ?? "") ?? roles[role] ?? worker, restart };
}
