export function* batchesOf<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let from = 0; from < items.length; from += size) yield items.slice(from, from + size);
}

/** Each weighs `most` at most, unless one item alone is heavier. */
export function* batchesByWeight<Item>(items: Item[], most: number, weigh: (item: Item) => number): Generator<Item[]> {
  let [batch, weight]: [Item[], number] = [[], 0];
  for (const item of items) {
    if (batch.length > 0 && weight + weigh(item) > most) {
      yield batch;
      [batch, weight] = [[], 0];
    }
    batch.push(item);
    weight += weigh(item);
  }
  if (batch.length > 0) yield batch;
}
