import { useQuery } from "@tanstack/react-query";
import { api, queries, type Utterance } from "../../api.ts";

const KEY = ["conversation"];
const PAGE = 40;

interface Loaded {
  items: Utterance[];
  hasEarlier: boolean;
}

const loaded = (): Loaded | undefined => queries.getQueryData<Loaded>(KEY);

/** Each change fetches only what is new, which is also how a page catches up after a lost connection. */
export function useConversation(): Loaded | undefined {
  return useQuery({ queryKey: KEY, queryFn: loadNewer, structuralSharing: false }).data;
}

async function loadNewer(): Promise<Loaded> {
  const after = loaded()?.items.at(-1)?.position;
  const { items } = await api("GET /conversation", { query: { limit: PAGE, after } });
  // After a long absence, the newest page matters more than the unbroken whole.
  if (after !== undefined && items.length === PAGE)
    return { items: (await api("GET /conversation", { query: { limit: PAGE } })).items, hasEarlier: true };
  const before = loaded();
  if (!before || after === undefined) return { items, hasEarlier: items.length === PAGE };
  const last = before.items.at(-1)?.position ?? 0;
  return items.length > 0
    ? { ...before, items: [...before.items, ...items.filter(({ position }) => position > last)] }
    : before;
}

export async function loadEarlier(): Promise<void> {
  const before = loaded()?.items[0]?.position;
  const { items } = await api("GET /conversation", { query: { limit: PAGE, before } });
  queries.setQueryData<Loaded>(KEY, (now) =>
    now && now.items[0]?.position === before
      ? { items: [...items, ...now.items], hasEarlier: items.length === PAGE }
      : now,
  );
}
