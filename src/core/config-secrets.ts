// config.yaml as it may travel: without the values where people write credentials.

import { type Document, isAlias, isMap, isScalar, isSeq, parseDocument, type Scalar } from "yaml";
import { SHORTEST_SECRET } from "./secrets.ts";
import { VARIABLE } from "./tool-config.ts";
import { AS_TYPED } from "./yaml-file.ts";

/** A blank address would keep Drover from starting. This one leads nowhere. */
const NO_ADDRESS = "https://withheld.invalid/";
/** A server would start with an empty argument, and may take it for its own folder. With this one it does not. */
const NO_ARGUMENT = `\${WITHHELD_FROM_BACKUP}`;

/** Any other argument may be a secret, whatever comes before it. */
const PLAIN_ARGUMENTS = [
  /^(-[a-z]|--[a-z-]+)$/i,
  /^(@[a-z\d-]+\/[a-z\d-]+|([a-z]+-)*mcp(-[a-z]+)*)(@[\w.]+)?$/,
  /^[~.]{0,2}(\/[\w.-]{1,19})+\/?$/,
];

const ADDRESSES = ["mcpServers.*.url", "providers.*.url", "channels.*.url", "accounts.*.caldav", "web.search"];

const PLACES: { path: string; holdsSecret(typed: string): boolean; blank: string }[] = [
  { path: "mcpServers.*.env.*", holdsSecret: isLiteral, blank: "" },
  { path: "mcpServers.*.headers.*", holdsSecret: isLiteral, blank: "" },
  { path: "mcpServers.*.oauth.clientSecret", holdsSecret: isLiteral, blank: NO_ARGUMENT },
  { path: "mcpServers.*.args", holdsSecret: maySpellSecret, blank: NO_ARGUMENT },
  ...ADDRESSES.map((path) => ({ path, holdsSecret: holdsLogin, blank: NO_ADDRESS })),
  // Over SSH, a name with no password is only the account.
  { path: "repos.*.url", holdsSecret: (url) => holdsLogin(url.replace(/^ssh:\/\/[^:/@]*@/, "")), blank: NO_ADDRESS },
  { path: "repos.*.env.*", holdsSecret: isLiteral, blank: "" },
  { path: "agents.*.env.*", holdsSecret: isLiteral, blank: "" },
  { path: "accounts.*.feed", holdsSecret: () => true, blank: NO_ADDRESS },
];

/** `withheld` names the keys that were blanked. Nothing for what is no YAML, since its secrets cannot be found. */
export function withoutSecrets(source: string): { source: string; withheld: string[] } | undefined {
  const document = parseDocument(source, AS_TYPED);
  if (document.errors.length > 0) return undefined;
  const secrets = PLACES.flatMap(({ path, holdsSecret, blank }) =>
    scalarsAt(document, document.contents, path.split("."), [])
      .filter(({ scalar: { value } }) => value !== null && holdsSecret(String(value)))
      .map((found) => ({ ...found, blank })),
  );
  for (const { scalar, blank } of secrets) Object.assign(scalar, { value: blank, type: "QUOTE_DOUBLE" });
  return { source: secrets.length > 0 ? String(document) : source, withheld: secrets.map(({ key }) => key) };
}

/** What stands beside a variable, such as "Bearer", is too short to be a secret. */
function isLiteral(typed: string): boolean {
  const rest = typed.replace(VARIABLE, "$2");
  return rest === typed ? typed !== "" : rest.length >= SHORTEST_SECRET;
}

function maySpellSecret(argument: string): boolean {
  const withoutLabel = argument.replace(/^[\w-]+[=:] ?(?=.*\$\{)/, "");
  return isLiteral(withoutLabel) && !PLAIN_ARGUMENTS.some((plain) => plain.test(argument));
}

function holdsLogin(address: string): boolean {
  const [, password = ""] = /\/\/(?:[^/@:]*:)?([^/@]*)@/.exec(address) ?? [];
  const parameters = [...address.matchAll(/[?&][^=&]*=([^&]*)/g)].map(([, value = ""]) => value);
  return [password, ...parameters].some(isLiteral);
}

/** Follows aliases and merges, so that a value is blanked where it is written. */
function scalarsAt(
  document: Document,
  written: unknown,
  path: string[],
  keys: string[],
): { key: string; scalar: Scalar }[] {
  const node = isAlias(written) ? written.resolve(document) : written;
  const [wanted, ...rest] = path;
  if (wanted === undefined && isSeq(node))
    return node.items.flatMap((item, index) => scalarsAt(document, item, [], [...keys, String(index)]));
  if (wanted === undefined) return isScalar(node) ? [{ key: keys.join("."), scalar: node }] : [];
  if (isSeq(node)) return node.items.flatMap((item) => scalarsAt(document, item, path, keys));
  return (isMap(node) ? node.items : []).flatMap(({ key, value }) => {
    const name = String(key);
    if (name === "<<") return scalarsAt(document, value, path, keys);
    return wanted === "*" || wanted === name ? scalarsAt(document, value, rest, [...keys, name]) : [];
  });
}
