// What keeps Drover running, as each system's service manager wants it written.

import { homedir } from "node:os";
import { join } from "node:path";

interface Service {
  command: string[];
  variables: Record<string, string>;
}

export interface Manager {
  file: string;
  unitOf(service: Service): string;
  /** Each may fail without harm: there may be nothing to stop. */
  stop: string[][];
  start: string[][];
  advice: string;
}

const LABEL = "local.drover";

export function systemd(env: NodeJS.ProcessEnv): Manager {
  const quoted = (word: string): string => JSON.stringify(word).replaceAll("%", "%%");
  const control = (...words: string[]): string[] => ["systemctl", "--user", ...words];
  return {
    file: join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd/user/drover.service"),
    unitOf: ({ command, variables }) => `[Unit]
Description=Drover

[Service]
ExecStart=${command.map((word) => quoted(word).replaceAll("$", () => "$$")).join(" ")}
${Object.entries(variables)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join("\n")}
Restart=on-failure
# Otherwise systemd stops Drover too when the kernel kills a Worker's process for want of memory.
OOMPolicy=continue
RestartSec=5
KillMode=mixed

[Install]
WantedBy=default.target
`,
    stop: [control("disable", "--now", "drover")],
    start: [control("daemon-reload"), control("enable", "--now", "drover")],
    advice: "To keep it running while you are logged out, run `loginctl enable-linger`.",
  };
}

export function launchd(user: number): Manager {
  const file = join(homedir(), `Library/LaunchAgents/${LABEL}.plist`);
  const string = (text: string): string =>
    `<string>${text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</string>`;
  return {
    file,
    unitOf: ({ command, variables }) => `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${string(LABEL)}
  <key>ProgramArguments</key><array>${command.map(string).join("")}</array>
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(variables)
  .map(([name, value]) => `    <key>${name}</key>${string(value)}`)
  .join("\n")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>
`,
    stop: [["launchctl", "bootout", `gui/${user}/${LABEL}`]],
    start: [["launchctl", "bootstrap", `gui/${user}`, file]],
    advice: "It starts whenever you log in.",
  };
}
