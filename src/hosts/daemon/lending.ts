// A device's terms. They hold even if the server is in an attacker's hands.

import { basename, dirname, join } from "node:path";
import { Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { lentAs } from "../../core/hosts.ts";
import { type Author, nameFrom } from "../../core/repos.ts";
import { DROVERS_BRANCH } from "../git/repository.ts";
import type { JobRequest } from "../host.ts";
import { hostJobOf } from "../kinds/all.ts";
import type { Terms } from "../terms.ts";
import type { DeviceSettings } from "./settings.ts";

export interface Device {
  name: string;
  home: Home;
  settings: DeviceSettings;
  /** As the server has said: whose device this is, and whose name commits bear. */
  welcome(): { person: string; author: Author };
}

export function termsOfDevice(device: Device): Terms {
  const { settings } = device;
  return {
    admit: (request) => admit(request, device),
    hostsFor({ hosts, usual }, found) {
      const registries = settings.registries ? found : [];
      const lent = [...registries, ...settings.hosts];
      const unasked = { all: lent, registries, none: [] }[usual];
      return [...unasked, ...hosts.filter((host) => lent.some((pattern) => covers(pattern, host)))];
    },
    author: () => device.welcome().author,
    person: () => device.welcome().person,
    // Git goes on with the user's own ways.
    forgeLogin: async () => [],
    launchAgent: () => Promise.reject(new Refusal("forbidden", "A device runs no other coding agent.")),
    lendsLogins: settings.logins,
    trustsCommits: false,
    savesCommits: false,
  };
}

function admit(
  { job, task, work, repo, libraries, attachment }: JobRequest,
  { name, home, settings, welcome }: Device,
): JobRequest {
  const refuse = (what: string, remedy: string): Refusal =>
    new Refusal("forbidden", `The device ${name} ${what}. ${remedy}`);
  const person = work.origin.person.id;
  if (person !== welcome().person && !settings.people.includes(person))
    throw refuse(
      "serves only its own person's work",
      `To let ${person} in, list them under \`people\` in its daemon.yaml.`,
    );
  const lent = repo && lentAs(repo.path, settings.repos);
  if (!lent) throw refuse(`does not lend ${repo?.name ?? "scratch folders"}`, "Start its daemon with --repo PATH.");
  const branch = [work.pull?.branch, work.delivered?.branch].find(
    (each) => each !== undefined && !DROVERS_BRANCH.test(each),
  );
  if (branch !== undefined && (task.kind === "deliver" || (task.kind === "pin" && work.intent === "execute")))
    throw refuse(`delivers only to Drover's own branches, and ${branch} is none`, "Ask for a pull request of its own.");
  if (!settings.land && hostJobOf(task).lands)
    throw refuse("lands no changes", "To let it, set `land: true` in its daemon.yaml, and start its daemon again.");

  const ownFolder = (folder: string): string => join(home.checkouts, nameFrom(basename(folder)));
  return {
    job,
    task: task.kind === "checkout" ? { ...task, folder: ownFolder(task.folder) } : task,
    work: {
      ...work,
      checkout: work.checkout && dirname(work.checkout) === home.checkouts ? ownFolder(work.checkout) : null,
    },
    // A survey would tell the server of .env files and open ports, to ask for what only these settings can grant.
    repo: { ...repo, path: lent.path, url: null, copy: lent.copy, surveyed: true },
    libraries: libraries?.map(({ repo: theirs, ...library }) => {
      const path = theirs && lentAs(theirs.path, settings.repos)?.path;
      return { ...library, repo: path ? { ...theirs, path, url: null } : undefined };
    }),
    attachment,
    checkouts: settings.repos.map(({ path }) => path),
  };
}

/** `pattern` may start with `*.`, and so may `host`. */
function covers(pattern: string, host: string): boolean {
  return (
    pattern === host || (pattern.startsWith("*.") && /^[\w.*-]+:\d+$/.test(host) && host.endsWith(pattern.slice(1)))
  );
}
