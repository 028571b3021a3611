import { deflateRawSync, inflateRawSync } from "node:zlib";
import { LRUCache } from "lru-cache";

// Polling reads its pages in a circle, so a cache that is a little too small would hold none when its turn comes.
const MOST_BYTES = 32 * 1024 * 1024;
const BYTES_BESIDE_BODY = 500;

export interface Page {
  body: string;
  etag: string | null;
  link: string | null;
  /** Of the whole list, or 0 if the forge does not say. */
  total: number;
}

/**
 * The pages that were read most lately. Asking for one again by its ETag costs none of the rate limit.
 * They are kept compressed, since most of a page is the same addresses over and over.
 */
export class PageCache {
  private readonly pages = new LRUCache<string, Omit<Page, "body"> & { packed: Uint8Array }>({
    maxSize: MOST_BYTES,
    sizeCalculation: ({ packed }) => packed.length + BYTES_BESIDE_BODY,
  });

  get(address: string): Page | undefined {
    const page = this.pages.get(address);
    if (!page) return undefined;
    const { packed, ...rest } = page;
    return { ...rest, body: inflateRawSync(packed).toString() };
  }

  keep(address: string, { body, ...rest }: Page): void {
    this.drop(address);
    // Without the copy, a small result would hold on to all of zlib's buffer.
    if (rest.etag) this.pages.set(address, { ...rest, packed: new Uint8Array(deflateRawSync(body)) });
  }

  drop(address: string): void {
    this.pages.delete(address);
  }
}
