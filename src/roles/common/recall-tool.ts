import { z } from "zod";
import type { Step } from "../../agent/tool.ts";
import { tool } from "../../agent/tool.ts";
import { loadWindow } from "../../agent/transcript.ts";
import { describeHits, findForModel, searchQueryOf } from "../../context/finding.ts";
import { heldBy } from "../../context/held.ts";
import { recall, TAINT_WARNING } from "../../context/recall.ts";
import type { Embeddings } from "../../context/search/embeddings.ts";
import { defuse } from "../../context/window/inline.ts";
import type { Audience } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { SEARCH_KINDS } from "../../core/search.ts";
import { lines } from "../../core/text.ts";
import type { Zones } from "../../core/time.ts";

const HITS_SHOWN = 10;

export interface Recaller {
  /** With no `id`, for a search. */
  readerFor(step: Step, id?: string): Promise<Audience>;
  /** Reading an outsider's text taints the reader. What that means is the role's to say. */
  taint(step: Step): Promise<void>;
}

export interface Library {
  embeddings: Embeddings;
  zones: Zones;
}

export const recallTool = ({ readerFor, taint }: Recaller, { embeddings, zones }: Library) =>
  tool({
    readsHistory: true,
    description:
      "Read anything by its `id`, with what it links to; agt_ is a Worker's transcript. Or search all that was ever said, done or remembered.",
    input: z.object({
      id: z.string().optional(),
      offset: z.int().min(0).optional().describe("As a result gives it"),
      query: z.string().max(2000).optional().describe("Words that it would hold"),
      person: z.string().optional(),
      since: z.string().optional().describe("A day, as 2027-03-01"),
      before: z.string().optional(),
      kind: z.enum(SEARCH_KINDS).optional(),
    }),
    onlyLooks: true,
    prepare: async ({ query }) => void (query && (await embeddings.prepare(query))),
    async run({ id, offset, query: words = "", ...filters }, step) {
      const { tx, agent } = step;
      const held = heldBy(await loadWindow(tx, agent));
      const reader = await readerFor(step, id);
      if (id) {
        const { text, tainted } = await recall(tx, reader, id, { offset, held });
        if (tainted) await taint(step);
        return defuse(lines(tainted && TAINT_WARNING, text));
      }
      if (!words && Object.keys(filters).length === 0) throw new Refusal("invalid", "Give an `id` or a `query`.");
      const query = searchQueryOf({ words, ...filters, limit: HITS_SHOWN }, zones, agent.person);
      return defuse(describeHits(await findForModel(tx, reader, query, embeddings.vectorOf(words)), words, held));
    },
  });
