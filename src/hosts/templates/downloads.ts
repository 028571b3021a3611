// Maven and Gradle have no command that fetches all that a build needs, and a check is lent no login. So where the user
// has one for them, their checks are run once as a part of setup, for what that leaves in the caches. Pure.

import type { Commands } from "../../core/repos.ts";
import type { Logins } from "./logins.ts";

const TOOLS = [
  { call: /\bmvnw?\b/, settings: /^\.m2\// },
  { call: /\bgradlew?\b/, settings: /^(\.gradle\/|ORG_GRADLE_PROJECT_)/ },
];
const LOGIN = /<server>|passw|token|credentials|:\/\/[^/\s]*@/i;
/** A failing test would keep Maven from the modules that depend on its own. */
const GO_ON = 'export MAVEN_OPTS="$MAVEN_OPTS -Dmaven.test.failure.ignore=true"';

export function checksThatDownload({ check, otherChecks = [] }: Commands): string[] {
  return [check ?? [], otherChecks].flat().filter((command) => TOOLS.some(({ call }) => call.test(command)));
}

export function downloadCommands(commands: Commands, { files, variables }: Logins): string[] {
  const lent = Object.entries({ ...files, ...variables });
  const withLogin = TOOLS.filter(({ settings }) =>
    lent.some(([name, text]) => settings.test(name) && LOGIN.test(`${name} ${text}`)),
  );
  return checksThatDownload(commands)
    .filter((command) => withLogin.some(({ call }) => call.test(command)))
    .map((command) => `${GO_ON}\n${command}`);
}
