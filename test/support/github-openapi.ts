// Holds Drover's requests, and the stand-in's answers to them, to GitHub's OpenAPI description.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Schemas } from "./openapi-schemas.ts";

const ROOT = join(import.meta.dirname, "../..");
const FILE = join(ROOT, ".tools/github-openapi-24/api.github.com.json");

let loaded;

function load() {
  // `npm test` has fetched it, but a benchmark may come first.
  const env = { ...process.env, ROOT, NODE: process.execPath };
  if (!existsSync(FILE))
    execFileSync("bash", ["-c", "source scripts/setup.sh; find_github_description"], { cwd: ROOT, env });
  const description = JSON.parse(readFileSync(FILE, "utf8"));
  const schemas = new Schemas(description);
  const operations = Object.entries(description.paths).flatMap(([template, methods]) =>
    Object.entries(methods).map(([method, operation]) => {
      const parameters = (operation.parameters ?? []).map((each) => schemas.resolve(each));
      const name = `${method.toUpperCase()} ${template}`;
      return { ...operation, name, parameters, pattern: patternOf(name, parameters) };
    }),
  );
  // `/issues/comments` comes before `/issues/{issue_number}`.
  const fixedLength = ({ name }) => name.replace(/\{.*?\}/g, "").length;
  return { schemas, operations: operations.sort((one, other) => fixedLength(other) - fixedLength(one)) };
}

function patternOf(name, parameters) {
  const segment = (_, key) => {
    const parameter = parameters.find((each) => each.in === "path" && each.name === key);
    if (parameter?.schema?.type === "integer") return "\\d+";
    return parameter?.["x-multi-segment"] ? ".+" : "[^/]+";
  };
  return `^${name.replace(/\{(.*?)\}/g, segment)}$`;
}

/** Undefined for a route that GitHub does not have. */
export function operationFor(method, path) {
  loaded ??= load();
  const line = `${method} ${path}`;
  const found = loaded.operations.find((each) => {
    if (!line.startsWith(each.name.split("{", 1)[0])) return false;
    each.regex ??= new RegExp(each.pattern);
    return each.regex.test(line);
  });
  return found && new Operation(found, loaded.schemas);
}

export function faultInSchema(name, value) {
  loaded ??= load();
  const schema = loaded.schemas.resolve({ $ref: `#/components/schemas/${name}` });
  const [unknown] = loaded.schemas.unknownKeys(schema, value);
  return unknown ? `${name} has no ${unknown}` : loaded.schemas.faultIn(schema, value);
}

class Operation {
  #described;
  #schemas;

  constructor(described, schemas) {
    this.#described = described;
    this.#schemas = schemas;
  }

  get successStatus() {
    const statuses = Object.keys(this.#described.responses).map(Number);
    return statuses.includes(201) ? 201 : statuses.find((status) => status < 300);
  }

  /** GitHub passes over a name that it does not know, so a misspelt one would fail silently there. */
  faultInRequest(query, body) {
    const known = this.#described.parameters.filter((each) => each.in === "query");
    for (const [name, text] of query) {
      const schema = this.#schemas.resolve(known.find((each) => each.name === name)?.schema);
      if (!schema) return `it has no parameter ${name}`;
      const isJson = ["integer", "number", "boolean"].includes(schema.type) && /^(\d+|true|false)$/.test(text);
      const fault = this.#schemas.faultIn(schema, isJson ? JSON.parse(text) : text);
      if (fault) return `${name} ${fault}`;
    }
    const missing = known.find(({ name, required }) => required && !query.has(name));
    if (missing) return `it needs the parameter ${missing.name}`;
    const schema = this.#schemaOf(this.#described.requestBody);
    const isEmpty = Object.keys(body ?? {}).length === 0;
    if (isEmpty && !this.#described.requestBody?.required) return undefined;
    if (!schema) return "it takes no body";
    const unknown = this.#schemas.unknownKeys(schema, body);
    return unknown.length > 0 ? `its body has no ${unknown.join(", ")}` : this.#schemas.faultIn(schema, body);
  }

  /** The answer with all that GitHub always sends, and what is wrong with it even so. */
  complete(status, value) {
    const response = this.#described.responses[status];
    if (!response) return { value, fault: `GitHub does not answer ${status}` };
    const schema = this.#schemaOf(response);
    if (!schema) return { value };
    const whole = this.#schemas.complete(schema, value);
    return { value: whole, fault: this.#schemas.faultIn(schema, whole) };
  }

  #schemaOf(part) {
    return this.#schemas.resolve(part)?.content?.["application/json"]?.schema;
  }
}
