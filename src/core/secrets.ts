// The secrets that this process knows. Whatever is stored or logged passes through `redact`.

import escapeRegExp from "escape-string-regexp";

/** Anything shorter may be an ordinary word, such as the password "postgres", or a part of one. */
export const SHORTEST_SECRET = 12;
/** Letters with a digit or a sign make no ordinary word, unless they are a path. */
const UNUSUAL = /^(?![~.]*\/)(?=.*\p{L})(?=.*[^\p{L}\s._-]).{4,}$/u;
/** Below this, even those are often names, such as "oauth2". */
const SHORTEST_UNUSUAL = 8;
/** Where only a credential stands, besides in an address: after its name, or in a login command. */
const AFTER_ITS_NAME = String.raw`(?:pass(?:word|wd)?|pwd|secret|token|key)["']?\s?[=:]\s?["']?|(?:bearer|pass(?:word)?|login \S+) ["']?`;
const SECRET_VARIABLE =
  /^DROVER_\w*(KEY|TOKEN|SECRET|PASSWORD|DATABASE_URL)$|_API_KEY$|^(GH|GITHUB)_TOKEN$|^AWS_(BEARER_TOKEN_BEDROCK|SECRET_ACCESS_KEY|SESSION_TOKEN)$/;
const MODEL_KEY =
  /^(DEEPSEEK|ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE(_GENERATIVE_AI|_VERTEX)?|AZURE(_OPENAI)?)_API_KEY$|^AWS_BEARER_TOKEN_BEDROCK$/;
const CREDENTIAL_FILES = [
  "GOOGLE_APPLICATION_CREDENTIALS",
  "AWS_SHARED_CREDENTIALS_FILE",
  "AWS_CONFIG_FILE",
  "AWS_WEB_IDENTITY_TOKEN_FILE",
  "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
];

export const WITHHELD = "[secret withheld]";

const secrets = new Set<string>();
/** Short ones, each with the places in which it is surely the secret. */
const inAnyText = new Map<string, RegExp>();
const inErrors = new Map<string, RegExp>();

export function keepSecret(value: string | undefined): void {
  if (!value) return;
  for (const form of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())]) {
    if (value.length >= SHORTEST_SECRET) secrets.add(form);
    else if (!UNUSUAL.test(value)) inErrors.set(form, asCredential(escapeRegExp(form)));
    else (value.length >= SHORTEST_UNUSUAL ? inAnyText : inErrors).set(form, asWord(escapeRegExp(form)));
  }
}

function asWord(secret: string): RegExp {
  return new RegExp(String.raw`(?<![a-zA-Z\d])${secret}(?![a-zA-Z\d])`, "g");
}

function asCredential(secret: string): RegExp {
  return new RegExp(String.raw`(?<=//[^\s/:@]*:)${secret}(?=@)|(?<=${AFTER_ITS_NAME})${secret}(?![\w-])`, "gi");
}

/** Of Drover's own, or of a model's: no program that it starts has any need of it. */
export function isOwnSecret(variable: string): boolean {
  return variable.startsWith("DROVER_") || MODEL_KEY.test(variable);
}

/** Where the clouds' logins lie, if not in the user's home. */
export function credentialFilesOf(env: Record<string, string | undefined>): string[] {
  return CREDENTIAL_FILES.flatMap((variable) => env[variable]?.trim() || []);
}

export function keepSecretsOf(env: Record<string, string | undefined>): void {
  for (const [name, value] of Object.entries(env)) {
    if (SECRET_VARIABLE.test(name)) keepSecret(value?.trim());
  }
  // An address holds its password encoded, and the server gets it decoded.
  keepSecret(decoded(URL.parse(env.DROVER_DATABASE_URL ?? "")?.password ?? ""));
}

export function redact(text: string): string {
  let clean = text;
  for (const secret of secrets) clean = clean.replaceAll(secret, WITHHELD);
  return without(inAnyText, clean);
}

/**
 * For errors and the log, which also lose a password that is an ordinary word, where it stands as one.
 * Other text keeps it: a repository's own `password: postgres` is no secret, and a Worker needs it as it is.
 */
export function redactError(text: string): string {
  return without(inErrors, redact(text));
}

function without(short: Map<string, RegExp>, text: string): string {
  let clean = text;
  for (const [secret, places] of short) if (clean.includes(secret)) clean = clean.replace(places, WITHHELD);
  return clean;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
