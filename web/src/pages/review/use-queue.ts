import { replaceEqualDeep } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Input } from "../../../../src/core/api/client.ts";
import type { Waiting } from "../../../../src/core/api/review-routes.ts";
import type { Route } from "../../../../src/core/api/routes.ts";
import { api, queries, useApi } from "../../api.ts";

/** The change that was asked for is drawn first. */
const PREFETCH_MS = 120;

export interface Entry extends Waiting {
  isWaiting: boolean;
}

/** Two work items that make the same edit in the same second have the same commit. */
export function keyOf({ id, commit }: { id: string; commit: string }): string {
  return `${id} ${commit}`;
}

/** While the page is open no row moves: one that has been dealt with stays, and a new one joins at the end. */
export function useQueue(): { entries: Entry[] | undefined; error: Error | null } {
  const { data, error, isFetchedAfterMount } = useApi("GET /reviews", {});
  const items = isFetchedAfterMount ? data?.items : undefined;
  const [known, setKnown] = useState<{ items?: Waiting[]; entries?: Entry[] }>({});
  if (items && items !== known.items) {
    const entries = new Map(known.entries?.map((entry) => [entry.id, { ...entry, isWaiting: false }]));
    for (const item of items) entries.set(item.id, { ...item, isWaiting: true });
    // A row that is the same keeps its object, and is not drawn again.
    setKnown({ items, entries: replaceEqualDeep(known.entries, [...entries.values()]) });
  }
  return { entries: known.entries, error };
}

export function usePrefetch(entry: Entry | undefined): void {
  const { id, commit } = entry ?? {};
  useEffect(() => {
    if (!id || !commit) return undefined;
    const timer = setTimeout(() => {
      prefetch("GET /work/:id", { params: { id } });
      prefetch("GET /work/:id/revisions", { params: { id } });
      prefetch("GET /work/:id/revisions/:commit", { params: { id, commit }, query: { since: "looked" } }, commit);
    }, PREFETCH_MS);
    return () => clearTimeout(timer);
  }, [id, commit]);
}

/** Under the key that `useApi` will look for. */
function prefetch<Name extends Route>(route: Name, input: Input<Name>, version?: string): void {
  void queries.prefetchQuery({
    queryKey: [route, input, version],
    queryFn: () => api(route, ...([input] as never)),
    // What the stream of changes has outdated is asked for again all the same.
    staleTime: version === undefined ? Infinity : "static",
  });
}
