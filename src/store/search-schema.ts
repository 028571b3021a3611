// The search index. Only `src/context/search` reads and writes it.
import type { Generated } from "kysely";
import type { Audience } from "../core/authority.ts";
import type { SearchKind } from "../core/search.ts";

/** Where a document stands. Postings and vectors repeat it, so that a search narrows them down without a join. */
interface Place {
  shelf: number;
  sender: number;
  /** Since 1970. */
  minute: number;
}

export interface SearchTables {
  /** The documents of one kind that have the same readers. A search opens no shelf that its reader may not. */
  searchShelves: {
    shelf: Generated<number>;
    kind: SearchKind;
    audience: Audience;
    /** Who may read it besides the audience, or "". */
    person: string;
    isOnApi: boolean;
    isConversation: boolean;
    size: number;
  };
  /** `words` is a JSON array of the words in `name`. */
  searchSenders: { sender: Generated<number>; shelf: number; person: string; name: string; words: string[] };
  searchDocuments: Place & {
    doc: Generated<number>;
    id: string;
    at: Date;
    conversation: string | null;
    /** How many words that carry meaning it has. */
    length: number;
    asks: boolean;
    /** The terms of its postings, with spaces between them. */
    terms: string;
    /** Of its text. */
    digest: string;
  };
  searchPostings: Place & { term: string; doc: number; weight: number };
  /** The documents that have no vector yet. It is kept only while `searchModel` has its row. */
  searchBacklog: { doc: number; minute: number };
  searchModel: { model: string };
  searchVectors: Place & { doc: number; sketch: string; planes: string };
}
