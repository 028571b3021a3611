// What to do about a machine on which no sandbox starts. Pure.
import { hash } from "node:crypto";
import { quote } from "shell-quote";
import { lines, listed } from "../../core/text.ts";

export interface Machine {
  platform: NodeJS.Platform;
  missingPackages: string[];
  /** Such as `apt-get install`. */
  installCommand?: string;
  /** The real path of the program, by which AppArmor knows it. */
  bwrap?: string;
  /** The kernel has refused bwrap, or the helper inside it, a namespace or a mount. */
  isRefused: boolean;
  /** A kernel setting that turns user namespaces off, with the value that turns them on. */
  neededSetting?: string;
  /** AppArmor gives user namespaces only to programs with a profile, as from Ubuntu 24.04 on. */
  isRestricted: boolean;
  /** Ubuntu's own profile for bwrap is enabled. It denies the sandbox the second namespace that blocks Unix sockets. */
  hasStockProfile: boolean;
  isContainer: boolean;
}

export const STOCK_PROFILE = "bwrap-userns-restrict";
const AGAIN = "Then start Drover again.";

export function remedyFor(machine: Machine): string {
  const { platform, missingPackages, installCommand, bwrap, neededSetting } = machine;
  if (platform === "win32") return "On Windows, run Drover in WSL2.";
  if (missingPackages.length > 0) {
    const command = installCommand ? ` (\`${installCommand} ${missingPackages.join(" ")}\`)` : "";
    return `To get one, install ${listed(missingPackages)}${command}, or let \`drover init\` do it. ${AGAIN}`;
  }
  if (!bwrap || !machine.isRefused) return `docs/reference/sandbox.md says what it needs. ${AGAIN}`;

  const run = machine.isContainer ? "On the container's host, run:" : "Run:";
  if (neededSetting)
    return lines(
      `User namespaces are turned off. ${run}`,
      ...indented([`echo ${neededSetting} | sudo tee /etc/sysctl.d/60-drover.conf`, "sudo sysctl --system"]),
      AGAIN,
    );
  if (machine.isRestricted && machine.isContainer)
    return lines(
      `AppArmor restricts user namespaces. ${run}`,
      ...indented(loadProfile("drover")),
      "Then add APPARMOR_PROFILE=drover to .env and run `docker compose up -d`. " +
        "Without compose.yaml, give the container its `security_opt` lines, with `apparmor=drover`.",
    );
  if (machine.isContainer)
    return "The container may not make namespaces. Give it the three `security_opt` lines of compose.yaml (see docs/guides/nodes.md).";

  // Two profiles for one path would conflict.
  const replacesStock = machine.hasStockProfile && bwrap === "/usr/bin/bwrap";
  if (!machine.isRestricted && !replacesStock)
    return `Allow ${bwrap} to make user namespaces (see docs/reference/sandbox.md). ${AGAIN}`;
  const stock = `/etc/apparmor.d/${STOCK_PROFILE}`;
  const disableStock = [`sudo ln -sf ${stock} /etc/apparmor.d/disable/`, `sudo apparmor_parser -R ${stock}`];
  return lines(
    `AppArmor restricts user namespaces. To allow them for ${bwrap}${replacesStock ? ", in place of Ubuntu's stricter profile" : ""}, run:`,
    ...indented([
      ...(replacesStock ? disableStock : []),
      ...loadProfile(`drover-bwrap-${hash("sha256", bwrap).slice(0, 6)}`, bwrap),
    ]),
    AGAIN,
  );
}

/** With no `program`, it applies to a container that names it. */
function loadProfile(name: string, program?: string): string[] {
  const attachment = program ? ` "${program.replace(/["\\*?[\]{}^@]/g, "\\$&")}"` : "";
  const profile = `abi <abi/4.0>, profile ${name}${attachment} flags=(unconfined) { userns, }`;
  const file = `/etc/apparmor.d/${name}`;
  return [`printf '%s\\n' ${quote([profile])} | sudo tee ${file}`, `sudo apparmor_parser -r ${file}`];
}

function indented(commands: string[]): string[] {
  return commands.map((command) => `  ${command}`);
}
