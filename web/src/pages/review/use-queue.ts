import { useEffect, useState } from "react";
import type { Input } from "../../../../src/core/api/client.ts";
import type { Waiting } from "../../../../src/core/api/review-routes.ts";
import type { Route } from "../../../../src/core/api/routes.ts";
import { api, queries, useApi } from "../../api.ts";

export interface Entry extends Waiting {
  isWaiting: boolean;
}

/** While the page is open no row moves: one that has been dealt with stays, and a new one joins at the end. */
export function useQueue(): { entries: Entry[] | undefined; error: Error | null } {
  const { data, error, isFetchedAfterMount } = useApi("GET /reviews", {});
  const items = isFetchedAfterMount ? data?.items : undefined;
  const [known, setKnown] = useState<{ items?: Waiting[]; entries?: Entry[] }>({});
  if (items && items !== known.items) {
    const entries = new Map(known.entries?.map((entry) => [entry.id, { ...entry, isWaiting: false }]));
    for (const item of items) entries.set(item.id, { ...item, isWaiting: true });
    setKnown({ items, entries: [...entries.values()] });
  }
  return { entries: known.entries, error };
}

export function usePrefetch(entry: Entry | undefined): void {
  const { id, commit } = entry ?? {};
  useEffect(() => {
    if (!id || !commit) return;
    prefetch("GET /work/:id", { params: { id } });
    prefetch("GET /work/:id/revisions", { params: { id } });
    prefetch("GET /work/:id/revisions/:commit", { params: { id, commit }, query: { since: "looked" } }, commit);
  }, [id, commit]);
}

/** Under the key that `useApi` will look for. */
function prefetch<Name extends Route>(route: Name, input: Input<Name>, version?: string): void {
  void queries.prefetchQuery({
    queryKey: [route, input, version],
    queryFn: () => api(route, ...([input] as never)),
    staleTime: version === undefined ? 0 : "static",
  });
}
