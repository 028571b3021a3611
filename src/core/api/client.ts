// The typed client that the command line and the console share. It takes only types from the routes, so it loads no schema.
import { Refusal, type RefusalCode } from "../errors.ts";
import type { AnswerOf, ParamsOf, PartOf, Route } from "./routes.ts";

type Field<Key extends string, Value> = [Value] extends [undefined]
  ? { [_ in Key]?: never }
  : Record<never, never> extends Value
    ? { [_ in Key]?: Value }
    : { [_ in Key]: Value };

export type Input<Name extends Route> = Field<"params", ParamsOf<Name>> &
  Field<"query", PartOf<Name, "query", "input">> &
  Field<"body", PartOf<Name, "body", "input">> & { signal?: AbortSignal };

export type Api = <Name extends Route>(
  route: Name,
  ...input: Record<never, never> extends Input<Name> ? [Input<Name>?] : [Input<Name>]
) => Promise<AnswerOf<Name>>;

interface LooseInput {
  params?: Record<string, string>;
  query?: Record<string, unknown>;
  body?: unknown;
  signal?: AbortSignal;
}

export function pathOf(route: Route, { params = {}, query = {} }: LooseInput): string {
  const path = route.replace(/^\w+ /, "/api").replace(/:(\w+)/g, (_, name) => encodeURIComponent(params[name] ?? ""));
  const search = new URLSearchParams(
    Object.entries(query).flatMap(([key, value]): [string, string][] =>
      value === undefined ? [] : [[key, String(value)]],
    ),
  );
  return search.size > 0 ? `${path}?${search}` : path;
}

/** `send` adds the server's address and the caller's credential. An error answer becomes a `Refusal`. */
export function createApi(send: (path: string, request: RequestInit) => Promise<Response>): Api {
  return (async (route: Route, input: LooseInput = {}) => {
    const [method] = route.split(" ");
    const body = input.body instanceof Uint8Array ? new Uint8Array(input.body) : JSON.stringify(input.body);
    const response = await send(pathOf(route, input), { method, body, signal: input.signal });
    const isJson = response.headers.get("content-type")?.startsWith("application/json");
    if (response.ok) return isJson ? response.json() : response;
    const { error } = (isJson ? await response.json() : {}) as { error?: { code: RefusalCode; message: string } };
    throw new Refusal(
      error?.code ?? "unavailable",
      error?.message ?? `What answered is not Drover (HTTP ${response.status}).`,
    );
  }) as Api;
}
