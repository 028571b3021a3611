// Keeps live posts true. It compares what each should show with what it last showed, so an edit that is lost or repeated does no harm.

import { nap } from "../core/durations.ts";
import { messageOf, Refusal, type RefusalCode } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { type Backoff, waitAfter } from "../core/retry.ts";
import { Sweeper } from "../store/sweeper.ts";
import { withPostscript } from "./compose.ts";
import { giveUpPost, loadStandings, markShown } from "./live-posts.ts";
import { messageFor, type OutboxParts } from "./outgoing.ts";
import { type Postscript, postscriptOf, type Standing } from "./postscript.ts";

const BACKOFF: Backoff = { firstMs: 1000, longestMs: 5 * 60_000 };
/** Work often passes through several states in a moment, and platforms limit edits. */
const BETWEEN_SWEEPS_MS = 1000;
const PASSING: RefusalCode[] = ["unavailable", "unauthorized"];

export class Editor {
  readonly #parts: OutboxParts;
  readonly #sweeper: Sweeper;
  readonly #shutdown = new AbortController();
  /** By channel. */
  readonly #rests = new Map<string, { failures: number; until: number }>();

  constructor(parts: OutboxParts) {
    this.#parts = parts;
    this.#sweeper = new Sweeper("Editing posts", parts.store, ["notices", "decisions", "work"], () => this.#sweep());
  }

  stop(): Promise<void> {
    this.#shutdown.abort();
    return this.#sweeper.stop();
  }

  async #sweep(): Promise<void> {
    const standings = await this.#parts.store.transact("work", loadStandings);
    const byChannel = Map.groupBy(standings, ({ notices }) => notices[0]?.address.channel ?? "");
    for (const channel of this.#rests.keys()) if (!byChannel.has(channel)) this.#rests.delete(channel);
    await Promise.all([...byChannel].map(([channel, some]) => this.#serve(channel, some)));
    const next = Math.min(...[...this.#rests.values()].map(({ until }) => until));
    this.#sweeper.at(next === Infinity ? undefined : new Date(next));
    await nap(BETWEEN_SWEEPS_MS, this.#shutdown.signal);
  }

  async #serve(channel: string, standings: Standing[]): Promise<void> {
    const { failures = 0, until = 0 } = this.#rests.get(channel) ?? {};
    if (Date.now() < until) return;
    this.#rests.delete(channel);
    for (const standing of standings) {
      if (this.#shutdown.signal.aborted) return;
      try {
        await this.#update(standing);
      } catch (error) {
        log.warn(`${channel}: a post could not be edited, and is tried again. ${messageOf(error)}`);
        this.#rests.set(channel, { failures: failures + 1, until: Date.now() + waitAfter(failures + 1, BACKOFF) });
        if (error instanceof Refusal) return;
      }
    }
  }

  async #update(standing: Standing): Promise<void> {
    const { store } = this.#parts;
    const { post } = standing;
    const postscript = postscriptOf(standing);
    const { shown, isSettled } = postscript;
    if (shown === post.shown && isSettled === (post.settledAt !== null)) return;
    const refusal = shown === post.shown ? undefined : await this.#edit(post.post, postscript);
    // With no room for the postscript, the buttons can still go.
    const isBare = refusal === "too_large" && !(await this.#edit(post.post, { ...postscript, text: "" }));
    const staysLive = !refusal || (isBare && post.notes.length === post.notesShown);
    await store.transact("work", (tx) =>
      staysLive ? markShown(tx, post, shown, isSettled) : giveUpPost(tx, post.notice),
    );
  }

  /** Returns the refusal, if trying again would not help. */
  async #edit(post: string, { notices, text }: Postscript): Promise<RefusalCode | undefined> {
    const message = withPostscript(await messageFor({ notices, isDigest: false }, this.#parts), text);
    const channel = this.#parts.channels[message.address.channel];
    if (!channel?.edit) return "not_found";
    try {
      await channel.edit(post, message);
      return undefined;
    } catch (error) {
      if (error instanceof Refusal && !PASSING.includes(error.code)) return error.code;
      throw error;
    }
  }
}
