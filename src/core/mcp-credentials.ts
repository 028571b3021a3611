// The variables in an MCP server's settings, and which of them are credentials.

import { type McpServerConfig, VARIABLE } from "./tool-config.ts";

export const NAMES_A_SECRET = /key|token|secret|pass|auth|cookie|credential/i;

/** Such as `${input:key}`, for which an editor asks its user. */
const EDITORS_VARIABLE = /\$\{(?!env:)\w+:[a-z][^}]*\}/i;

export function expand(typed: string, env: NodeJS.ProcessEnv): string {
  const [foreign] = EDITORS_VARIABLE.exec(typed) ?? [];
  if (foreign)
    throw new Error(`only an editor can fill in ${foreign}. Write \${NAME} there, and set NAME in secrets.env`);
  return typed.replace(VARIABLE, (_, name: string, otherwise: string | undefined) => {
    const value = env[name] || otherwise;
    if (value === undefined) throw new Error(`its settings name the variable ${name}, which is not set`);
    return value;
  });
}

/** Known by a variable's name, or by that of the header or variable that it fills. `${HOME}` in a path is none. */
export function credentialsOf(
  { command = "", args, cwd = "", url = "", env: own, headers, oauth }: McpServerConfig,
  env: NodeJS.ProcessEnv,
): { variables: string[]; values: string[] } {
  const entries = [...Object.entries(own), ...Object.entries(headers)];
  if (oauth?.clientSecret) entries.push(["clientSecret", oauth.clientSecret]);
  const secrets = entries.filter(([name]) => NAMES_A_SECRET.test(name)).map(([, typed]) => typed);
  const everything = [command, ...args, cwd, url, ...entries.map(([, typed]) => typed)];
  const references = [
    ...referencesIn(everything).filter(({ name }) => NAMES_A_SECRET.test(name)),
    ...referencesIn(secrets.filter((typed) => !typed.includes("}/"))),
  ];
  const isSet = (typed: string): boolean =>
    !EDITORS_VARIABLE.test(typed) &&
    referencesIn([typed]).every(({ name, otherwise }) => env[name] || otherwise !== undefined);
  return {
    variables: references.map(({ name }) => name),
    values: [
      ...references.flatMap(({ name, otherwise }) => env[name] || otherwise || []),
      ...secrets.filter(isSet).map((typed) => expand(typed, env).replace(/^Bearer +/i, "")),
    ],
  };
}

function referencesIn(texts: string[]): { name: string; otherwise?: string }[] {
  return texts
    .flatMap((typed) => [...typed.matchAll(VARIABLE)])
    .map(([, name = "", otherwise]) => ({ name, otherwise }));
}
