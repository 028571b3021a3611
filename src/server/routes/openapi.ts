import { z } from "zod";
import type { RouteSpec } from "../../core/api/route-spec.ts";
import type { Route } from "../../core/api/routes.ts";
import { ROUTES } from "../../core/api/routes.ts";

const ERROR = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

export function describeApi(routes: Route[], cookie: string): Record<string, unknown> {
  const paths: Record<string, Record<string, unknown>> = {};
  for (const route of routes) {
    const [method = "", pattern = ""] = route.split(" ");
    const path = `/api${pattern.replace(/:(\w+)/g, "{$1}")}`;
    paths[path] = { ...paths[path], [method.toLowerCase()]: describeRoute(pattern, ROUTES[route]) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Drover", version: "1" },
    security: [{ token: [] }, { session: [] }],
    components: {
      securitySchemes: {
        token: { type: "http", scheme: "bearer" },
        session: { type: "apiKey", in: "cookie", name: cookie },
      },
    },
    paths,
  };
}

function describeRoute(pattern: string, { summary, query, body, answer, status, access }: RouteSpec): object {
  const inPath = [...pattern.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(query?.shape ?? {}).map(([name, schema]) => ({
    name,
    in: "query",
    required: !schema.safeParse(undefined).success,
    schema: jsonSchemaOf(schema, "output"),
  }));
  return {
    summary,
    ...(access === "owner" && { description: "Only for the owner." }),
    ...(access === "token" && { description: "Only with the owner's token." }),
    ...(access === "anyone" && { security: [] }),
    parameters: [...inPath, ...inQuery],
    ...(body && { requestBody: { required: true, content: contentOf(body, "input") } }),
    responses: {
      [status ?? 200]: { description: "Success", content: contentOf(answer, "output") },
      default: { description: "An error, with its cause and its remedy", content: contentOf(ERROR, "output") },
    },
  };
}

function contentOf(schema: RouteSpec["answer"], io: "input" | "output"): object {
  if (schema === "bytes") return { "application/octet-stream": {} };
  if (schema === "events") return { "text/event-stream": {} };
  return { "application/json": { schema: jsonSchemaOf(schema, io) } };
}

/** Later versions may add fields, so no object is closed. */
function jsonSchemaOf(schema: z.ZodType, io: "input" | "output"): object {
  const override = ({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void => {
    if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
  };
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io, override });
  return described;
}
