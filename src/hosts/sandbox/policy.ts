// What the sandbox library is told, per platform. Pure.
import type { FilesystemConfig, SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { isWithin } from "./view.ts";

export interface Access {
  writable: string[];
  readable: string[];
  /** Paths inside the writable ones that stay as they are. */
  frozen: string[];
  /** Beyond the folders that are always private. */
  hidden: string[];
}

/** Each sandbox's own files and hosts are added when it starts. */
export function basePolicy(platform: NodeJS.Platform): SandboxRuntimeConfig {
  const isMac = platform === "darwin";
  return {
    network: {
      allowedDomains: [],
      deniedDomains: [],
      // macOS has no network namespaces, so a test's own server is on the machine's loopback.
      allowLocalBinding: isMac,
      // uv and other programs in Rust crash if they cannot ask for the system's proxy settings.
      allowMachLookup: isMac ? ["com.apple.SystemConfiguration.configd"] : [],
    },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
    // Go checks certificates through a system service there.
    enableWeakerNetworkIsolation: isMac,
  };
}

/** `tools` are shown where they lie in a hidden folder, unless that would show a whole hidden folder. */
export function filePolicy({ writable, readable, frozen, hidden }: Access, tools: string[]): FilesystemConfig {
  const shown = tools.filter(
    (tool) => hidden.some((folder) => isWithin(tool, folder)) && !hidden.some((folder) => isWithin(folder, tool)),
  );
  return {
    denyRead: hidden,
    // On macOS, being writable does not make a folder readable.
    allowRead: [...shown, ...readable, ...writable],
    allowWrite: writable,
    denyWrite: frozen,
  };
}
