import type { ReactNode } from "react";

export function GitHubApp(): ReactNode {
  return null;
}
