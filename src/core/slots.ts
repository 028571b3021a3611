// How a lower folder uses what a higher one has declared. The lower one declares a slot, and reads what is in it.
// The higher one lists its additions, and app.ts puts them into the registry.

export interface Addition {
  slot: Slot<unknown>;
  items: readonly unknown[];
}

export interface Slot<Item> {
  add(...items: Item[]): Addition;
  /** In the order in which they were registered. */
  in(holder: { registry: Registry }): readonly Item[];
}

export function slot<Item>(): Slot<Item> {
  const self: Slot<Item> = {
    add: (...items) => ({ slot: self, items }),
    in: ({ registry }) => registry.itemsOf(self) as readonly Item[],
  };
  return self;
}

export class Registry {
  readonly #items = new Map<Slot<unknown>, readonly unknown[]>();

  register(additions: Addition[]): void {
    for (const { slot, items } of additions) this.#items.set(slot, [...this.itemsOf(slot), ...items]);
  }

  itemsOf(slot: Slot<unknown>): readonly unknown[] {
    return this.#items.get(slot) ?? [];
  }
}
