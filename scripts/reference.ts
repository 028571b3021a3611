// Writes the manual's generated pages, from the command line's definition and the schemas of config.yaml and the API.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Argument, Command } from "commander";
import { z } from "zod";
import { drover } from "../src/cli/commands.ts";
import type { RouteSpec } from "../src/core/api/route-spec.ts";
import { ROUTES } from "../src/core/api/routes.ts";
import { configSchema } from "../src/core/config-file.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const ROOT = join(import.meta.dirname, "..");

const code = (text: string) => `\`${text}\``;
const codes = (texts: string[]) => texts.map(code).join(", ");
const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

function table(head: string[], rows: string[][]): string[] {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [[head, head.map(() => "-"), ...rows].map(line).join("\n")] : [];
}

function schemaOf(schema: z.ZodType, io: "input" | "output"): Schema {
  return z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      // Zod leaves out the default of a value that is transformed.
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
    },
  });
}

const fieldsOf = (schema: Schema) => Object.entries(schema.properties ?? {}) as [string, Schema][];
const itemOf = (schema: Schema) => schema.items as Schema | undefined;
const entryOf = ({ additionalProperties }: Schema) => (additionalProperties || undefined) as Schema | undefined;

function typeOf(schema: Schema): string {
  const [item, entry] = [itemOf(schema), entryOf(schema)];
  if (schema.enum) return codes(schema.enum.map(String));
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf).filter(Boolean))].join(" or ");
  if (item) return item.properties ? "list" : `list (${typeOf(item)})`;
  if (entry) return entry.properties ? "map" : `map (${typeOf(entry)})`;
  // Where a string is accepted, any other scalar is read as one.
  const types = [schema.type ?? []].flat().filter((type) => type !== "null");
  if (types.includes("string")) return schema.format === "uri" ? "URL" : "string";
  return types.join(" or ");
}

function defaultOf(parent: Schema, [name, field]: [string, Schema]): string {
  if (parent.required?.includes(name)) return "required";
  return field.default === undefined || typeof field.default === "object" ? "" : code(String(field.default));
}

const argumentName = (argument: Argument) => argument.name().toUpperCase() + (argument.variadic ? "..." : "");

function commandSection(command: Command, path: string): string[] {
  if (command.commands.length > 0)
    return command.commands.flatMap((each) => commandSection(each, `${path} ${each.name()}`));
  const taken = command.registeredArguments;
  const usage = [path, ...taken.map((each) => (each.required ? argumentName(each) : `[${argumentName(each)}]`))];
  const rows = [
    ...taken
      .filter((each) => each.description)
      .map((each) => [code(argumentName(each)), capitalized(each.description)]),
    ...command.options
      .filter((each) => !each.hidden)
      .map((each) => [code(each.flags) + (each.mandatory ? " (required)" : ""), capitalized(each.description)]),
  ];
  return [
    `### ${path}`,
    `${code(usage.join(" "))}: ${command.description()}.`,
    ...table(["Argument or option", "Description"], rows),
  ];
}

const commandsPage = () => [
  "# Commands",
  "This page lists every command. `drover --help` prints the same text. An argument in brackets is optional. The [glossary](glossary.md) explains the terms.",
  ...[...Map.groupBy(drover.commands, (command) => command.helpGroup())].flatMap(([group, commands]) => [
    `## ${group.replace(/:$/, "")}`,
    ...commands.flatMap((command) => commandSection(command, `drover ${command.name()}`)),
  ]),
];

/** Keys with one schema, such as the chat channels, are described once. */
const alike = (schema: Schema) => [...Map.groupBy(fieldsOf(schema), ([, field]) => JSON.stringify(field)).values()];

function settingsSection(schema: Schema, paths: string[]): string[] {
  const rows: string[][] = [];
  const below: string[] = [];
  for (const fields of alike(schema)) {
    const [name, field] = fields[0];
    const names = fields.map(([each]) => each);
    const within = paths.length > 0 ? paths.flatMap((path) => names.map((each) => `${path}.${each}`)) : names;
    const entry = entryOf(field);
    if (!field.description) throw new Error(`The setting ${within[0]} has no description. Add one with .describe().`);
    if (field.properties) below.push(...settingsSection(field, within));
    else if (entry?.properties)
      below.push(
        ...settingsSection(
          { ...entry, description: field.description },
          within.map((path) => `${path}.NAME`),
        ),
      );
    else rows.push([codes(names), typeOf(field), defaultOf(schema, [name, field]), field.description]);
  }
  return [
    paths.length > 0
      ? `${paths[0].replace(/\.NAME$/, "").includes(".") ? "###" : "##"} ${paths.join(", ")}`
      : "## Top level",
    ...(schema.description ? [`${schema.description}.`] : []),
    ...table(["Key", "Type", "Default", "Description"], rows),
    ...below,
  ];
}

export const configPage = (schema: z.ZodType = configSchema) => [
  "# Keys of config.yaml",
  "This page lists every key of `config.yaml`. `NAME` stands for a name that you choose. [Settings](settings.md) describes the file's syntax and the environment variables, and the [glossary](glossary.md) explains the terms.",
  ...settingsSection(schemaOf(schema, "input"), []),
];

const ACCESS = {
  owner: "Only the owner may call it.",
  token: "It needs the owner's token; a browser's sign-in is not enough.",
  anyone: "It needs no token.",
};

function inputRows(schema: Schema, place: string, prefix = ""): string[][] {
  return fieldsOf(schema).flatMap(([name, field]) => [
    [code(prefix + name), place, typeOf(field), defaultOf(schema, [name, field]), field.description ?? ""],
    ...inputRows(itemOf(field) ?? {}, place, `${prefix}${name}[].`),
  ]);
}

function responseOf({ answer }: RouteSpec): string {
  if (answer === "bytes") return "a file";
  if (answer === "events") return "a stream of server-sent events";
  const fields = fieldsOf(schemaOf(answer, "output")).map(([name, field]) => {
    const inner = name === "items" ? fieldsOf(itemOf(field) ?? {}).map(([each]) => each) : [];
    return inner.length > 0 ? `items: [{${inner.join(", ")}}]` : name;
  });
  return fields.length > 0 ? code(`{${fields.join(", ")}}`) : "a JSON object";
}

function routeSection([route, spec]: [string, RouteSpec]): string[] {
  const { summary, query, body, maxBytes, status = 200, access, isAudited, needsRoom } = spec;
  const sentences = [
    `${summary}.`,
    access && ACCESS[access],
    body === "bytes" && "The request body is the file's content.",
    maxBytes && `The body may be up to ${maxBytes / 1e6} MB.`,
    isAudited && "The call is recorded in the audit log.",
    needsRoom && "Drover refuses the call while the disk is full.",
  ];
  return [
    `### ${route.replace(" ", " /api")}`,
    sentences.filter(Boolean).join(" "),
    ...table(
      ["Field", "In", "Type", "Default", "Description"],
      [
        ...(query ? inputRows(schemaOf(query, "input"), "query") : []),
        ...(body && body !== "bytes" ? inputRows(schemaOf(body, "input"), "body") : []),
      ],
    ),
    `Returns ${status} with ${responseOf(spec)}.`,
  ];
}

function routesPage(): string[] {
  const groups = Map.groupBy(Object.entries<RouteSpec>(ROUTES), ([route]) => route.split("/")[1]);
  return [
    "# API routes",
    "This page lists every route under `/api`. It names the fields of each response, some of which are optional; `GET /api/openapi.json` has their full schemas. [HTTP API](api.md) describes authentication, errors and the routes outside `/api`.",
    ...[...groups]
      .sort(([one], [other]) => (one < other ? -1 : 1))
      .flatMap(([group, routes]) => [`## ${group}`, ...routes.flatMap(routeSection)]),
  ];
}

export const GENERATED = {
  "docs/reference/commands.md": commandsPage,
  "docs/reference/config.md": configPage,
  "docs/reference/routes.md": routesPage,
};

/** The page as `biome ci` wants it. */
export function render(file: string, blocks: string[]): string {
  const input = ["<!-- Written by `npm run reference`. Edit the descriptions in src/ instead. -->", ...blocks].join(
    "\n\n",
  );
  const biome = join(ROOT, "node_modules/.bin/biome");
  return execFileSync(process.execPath, [biome, "format", `--stdin-file-path=${file}`], {
    cwd: ROOT,
    input,
    encoding: "utf8",
  });
}

if (import.meta.main)
  for (const [file, page] of Object.entries(GENERATED)) writeFileSync(join(ROOT, file), render(file, page()));
