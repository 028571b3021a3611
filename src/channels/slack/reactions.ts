import { WebAPIPlatformError } from "@slack/web-api";
import type { Workspace } from "./workspace.ts";

export async function acknowledge(workspace: Workspace, channel: string, timestamp: string): Promise<void> {
  await workspace.call((client) =>
    client.reactions.add({ channel, timestamp, name: "eyes" }).catch((error: unknown) => {
      if (!(error instanceof WebAPIPlatformError && error.data.error === "already_reacted")) throw error;
    }),
  );
}
