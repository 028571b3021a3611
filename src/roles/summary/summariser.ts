// Writes the summaries that agents have asked for, beside their work, with their model and on their account.

import { getAgent } from "../../agent/agents.ts";
import { finishSummary, materialOf, wantedSummaries } from "../../agent/summaries.ts";
import { defuse } from "../../context/window/inline.ts";
import { textIn, textOfEntry } from "../../context/window/window.ts";
import type { Entry, Summary } from "../../core/agents.ts";
import { nap } from "../../core/durations.ts";
import { clipMiddle, lines, paragraphs } from "../../core/text.ts";
import { isOpen } from "../../core/work.ts";
import type { Models } from "../../model/models.ts";
import type { Store } from "../../store/store.ts";
import { persist, Sweeper } from "../../store/sweeper.ts";
import { getWork } from "../../store/work.ts";
import { readPrompt } from "../common/prompt.ts";

const PROMPT = readPrompt(import.meta.dirname, "summary.md");
const CHARACTERS = { output: 1500, other: 6000 };

export class Summariser {
  readonly #store: Store;
  readonly #models: Models;
  readonly #sweeper: Sweeper;
  /** Each builds on the one before, so an agent's are written one at a time. */
  readonly #busy = new Map<string, Promise<void>>();
  readonly #shutdown = new AbortController();

  constructor(store: Store, models: Models) {
    this.#store = store;
    this.#models = models;
    this.#sweeper = new Sweeper("Summarising", store, ["summaries"], () => this.#sweep());
  }

  async stop(): Promise<void> {
    this.#shutdown.abort();
    await this.#sweeper.stop();
    await Promise.all(this.#busy.values());
  }

  async #sweep(): Promise<void> {
    const busy = new Set(this.#busy.keys());
    const wanted = await this.#store.transact("work", wantedSummaries);
    for (const [agent, [first]] of Map.groupBy(wanted, (summary) => summary.agent)) {
      if (!first || busy.has(agent)) continue;
      const writing = persist(`Writing ${first.id}`, () => this.#write(first), this.#shutdown.signal);
      this.#busy.set(
        agent,
        writing.then(() => {
          this.#busy.delete(agent);
          this.#sweeper.request();
        }),
      );
    }
  }

  async #write(summary: Summary): Promise<void> {
    const { agent, isNeeded, earlier, entries } = await this.#store.transact("work", async (tx) => {
      const agent = await getAgent(tx, summary.agent);
      return {
        agent,
        isNeeded: !agent.work || isOpen(await getWork(tx, agent.work)),
        ...(await materialOf(tx, summary)),
      };
    });
    const content = paragraphs(
      earlier && lines("## The earlier summary", defuse(earlier)),
      "## The new material",
      ...entries.map(describe),
    );
    const request = { instructions: PROMPT, tools: {}, messages: [{ role: "user" as const, content }] };
    const outcome = isNeeded ? await this.#models.ask(agent, request, "work", this.#shutdown.signal) : undefined;
    if (outcome?.kind === "aborted") return;
    if (outcome?.kind === "unavailable") {
      const waitMs = Math.min(Math.max(outcome.until - Date.now(), 0), 60_000);
      return nap(waitMs, this.#shutdown.signal);
    }
    const text = (outcome?.kind === "answer" && textIn(outcome.message).trim()) || null;
    await this.#store.transact("work", (tx) => finishSummary(tx, summary, text));
  }
}

function describe(entry: Entry): string {
  const speaker = { mail: "It was told", answer: "It answered", result: "A tool gave" }[entry.kind];
  const isOutput = entry.kind === "result" || (entry.kind === "mail" && entry.mail === "result");
  return `${speaker}: ${defuse(clipMiddle(textOfEntry(entry), CHARACTERS[isOutput ? "output" : "other"]))}`;
}
