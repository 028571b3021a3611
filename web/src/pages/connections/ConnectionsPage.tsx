import type { ReactNode } from "react";
import { useTitle } from "../../format.ts";
import { GitHubApp } from "./GitHubApp.tsx";
import { ToolServers } from "./ToolServers.tsx";

export function ConnectionsPage(): ReactNode {
  useTitle("Connections");
  return (
    <main id="main" className="page narrow">
      <h1>Connections</h1>
      <GitHubApp />
      <ToolServers />
    </main>
  );
}
