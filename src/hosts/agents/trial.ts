// Opens an agent's session in a sandbox like a work item's, and closes it. No model is asked.

import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { AgentProgram } from "../../core/coding-agents.ts";
import { homeOf } from "../../core/home.ts";
import { SandboxRuntime, type SandboxSettings } from "../sandbox/runtime.ts";
import { Site } from "../sandbox/site.ts";
import { AgentSession } from "./session.ts";

/** `programFor` is given the address that stands in for the gateway. Returns the name that the agent gives itself. */
export async function openTrialSession(
  settings: SandboxSettings,
  programFor: (url: string) => AgentProgram,
): Promise<string | undefined> {
  const gateway = createServer((_, response) => response.writeHead(404).end()).listen(0, "127.0.0.1");
  await once(gateway, "listening");
  // A running server's sockets are in the real home.
  const home = homeOf({ DROVER_HOME: realpathSync(mkdtempSync(join(settings.home.root, "trial-"))) });
  const runtime = new SandboxRuntime({ ...settings, home, hidden: [settings.home.root] });
  const site = new Site(join(home.root, "trial"), {
    runtime,
    registries: Promise.resolve({ hosts: [], variables: {}, files: {} }),
    objects: [],
    hidden: [],
    needs: { env: {}, services: {} },
    hosts: [],
    onBlocked: () => {},
  });
  try {
    const program = programFor(`http://127.0.0.1:${(gateway.address() as AddressInfo).port}`);
    await site.furnish();
    return (await AgentSession.start(await site.enter(new AbortController().signal), site, program)).title;
  } finally {
    gateway.close().closeAllConnections();
    await site.close();
    await runtime.close();
    rmSync(home.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
