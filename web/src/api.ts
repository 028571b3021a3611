import {
  keepPreviousData,
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { createApi, type Input } from "../../src/core/api/client.ts";
import type { AnswerOf, Route } from "../../src/core/api/routes.ts";
import { Refusal } from "../../src/core/errors.ts";
import { noteAnswer, Unreachable } from "./connection.ts";

export { pathOf } from "../../src/core/api/client.ts";
export type { AnswerOf } from "../../src/core/api/routes.ts";
export type * from "../../src/core/api/shapes.ts";

/** A look that hangs would hold up every later one. */
const LOOK_TIMEOUT_MS = 60_000;

async function send(path: string, request: RequestInit): Promise<Response> {
  const signal = request.signal ?? (request.method === "GET" ? AbortSignal.timeout(LOOK_TIMEOUT_MS) : undefined);
  const response = await fetch(path, { ...request, signal }).catch(() => {
    throw new Unreachable();
  });
  if (response.ok) noteAnswer();
  return response;
}

export const api = createApi(send);

/** Its calls go through even if the tab is closed meanwhile. Browsers allow that for small bodies only. */
export const lastingApi = createApi((path, request) => send(path, { ...request, keepalive: true }));

// The stream of changes says when to ask again, so nothing else does.
export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export interface Freshness {
  /** Asked again only when this changes, for an answer that is too large to ask for at every change. */
  version?: string;
  everyMs?: number;
  /** The last answer stays while a changed question is asked, so that a list keeps its place. */
  keepsLast?: boolean;
}

export function useApi<Name extends Route>(
  route: Name,
  input: Input<Name>,
  { version, everyMs, keepsLast }: Freshness = {},
): UseQueryResult<AnswerOf<Name>> {
  return useQuery({
    queryKey: [route, input, version],
    queryFn: () => api(route, ...([input] as never)) as Promise<AnswerOf<Name>>,
    staleTime: version === undefined ? 0 : "static",
    refetchInterval: everyMs,
    placeholderData: keepsLast ? keepPreviousData : undefined,
  });
}

/** Something that a person does. Everything on the page is asked for again afterwards. */
export function useAction<Answer, Argument = void>(
  act: (argument: Argument) => Promise<Answer>,
): UseMutationResult<Answer, Error, Argument> {
  return useMutation({ mutationFn: act, onSettled: () => queries.invalidateQueries() });
}

export function isSignedOut(error: Error | null): boolean {
  return error instanceof Refusal && error.code === "unauthorized";
}
