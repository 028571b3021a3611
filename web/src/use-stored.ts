import { useMemo, useSyncExternalStore } from "react";

const listeners = new Set<() => void>();

/**
 * A value that outlasts a visit to another page and a reload. The stored one is the only one, since an upload or an answer
 * may arrive after its page was left, and must add to what has been typed since. `initial` must be the same at every call.
 */
export function useStored<Value>(
  name: string,
  initial: () => Value,
): [Value, (change: (value: Value) => Value) => void] {
  const stored = useSyncExternalStore(subscribe, () => sessionStorage.getItem(name));
  const edit = (change: (value: Value) => Value): void => {
    sessionStorage.setItem(name, JSON.stringify(change(parse(sessionStorage.getItem(name), initial))));
    for (const listener of listeners) listener();
  };
  return [useMemo(() => parse(stored, initial), [stored, initial]), edit];
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function parse<Value>(stored: string | null, initial: () => Value): Value {
  return stored ? JSON.parse(stored) : initial();
}
