// Looks at the pull requests of Workers. No webhook tells of a conflict, and one that is missed must cost only time.

import { takeForeignHead } from "../changes/landing/forge.ts";
import { workWithOpenPulls } from "../changes/publishing.ts";
import { takeReopening } from "../changes/pull-news.ts";
import type { Account, Arrival, Inbox } from "../core/channel.ts";
import { DAY_MS } from "../core/durations.ts";
import type { Forge, ForgeName } from "../core/forge.ts";
import { addressOfPull } from "../core/work.ts";
import type { Store } from "../store/store.ts";
import { Sweeper } from "../store/sweeper.ts";
import { getWork } from "../store/work.ts";
import { isDue } from "./forges/rate-limit.ts";
import { isTakenOver } from "./forges/renames.ts";

const EVERY_SECONDS = 60;
/** A forge works out conflicts a little after a push. */
const SECOND_LOOK_MS = 15_000;

const MAY_REOPEN_MS = 3 * DAY_MS;

const FORGE: Account = { id: "", name: "the forge" };

type Watched = Awaited<ReturnType<typeof workWithOpenPulls>>[number];

export class PullWatcher {
  readonly #store: Store;
  readonly #name: ForgeName;
  readonly #forge: Forge;
  readonly #inbox: Inbox;
  readonly #sweeper: Sweeper;
  /** For those that their forge may merge at any time, where a push cannot wait for the second look. */
  readonly #atOnce: Sweeper;
  readonly #stopListening: () => void;
  #round = 0;
  #secondLook: NodeJS.Timeout | undefined;

  constructor(store: Store, name: ForgeName, forge: Forge, inbox: Inbox, everySeconds = EVERY_SECONDS) {
    this.#store = store;
    this.#name = name;
    this.#forge = forge;
    this.#inbox = inbox;
    this.#sweeper = new Sweeper(`Watching pull requests on ${name}`, store, [], () => this.#sweep()).every(
      everySeconds * 1000,
    );
    this.#atOnce = new Sweeper(`Watching merges on ${name}`, store, ["pulls"], () => this.#sweep(true));
    this.#stopListening = store.on(["pulls"], () => {
      this.#secondLook ??= setTimeout(() => {
        this.#secondLook = undefined;
        this.#sweeper.request();
      }, SECOND_LOOK_MS);
    });
  }

  async stop(): Promise<void> {
    this.#stopListening();
    clearTimeout(this.#secondLook);
    await Promise.all([this.#sweeper.stop(), this.#atOnce.stop()]);
  }

  async #sweep(isForMerges = false): Promise<void> {
    const round = isForMerges ? 0 : this.#round++;
    const orClosedSince = Date.now() - MAY_REOPEN_MS;
    for (const work of await this.#store.transact("work", (tx) => workWithOpenPulls(tx, { orClosedSince }))) {
      if (isForMerges && !work.pull?.mergeAsked) continue;
      // The channel's own polling reports a forge that is down or refuses.
      if (work.repo?.forge?.channel === this.#name) await this.#look(work, round).catch(() => {});
    }
  }

  async #look(work: Watched, round: number): Promise<void> {
    const { pull: known } = work;
    if (!known) return;
    const address = addressOfPull(work, known);
    if (await isTakenOver(this.#inbox, address.room)) return;
    // A push to one that its forge may merge at any time is worth some of the reserve.
    if (!known.mergeAsked && !isDue(round, await this.#forge.slowdown(address.room))) return;
    const { state, head, hasConflicts, url } = await this.#forge.pullRequest(address.room, known.number);
    if (known.state === "closed") {
      if (state !== "open") return;
      await this.#store.transact("work", async (tx) => takeReopening(tx, await getWork(tx, work.id)));
    }
    if (head !== known.head && !known.formerHeads.includes(head)) {
      await this.#store.transact("work", async (tx) => {
        const now = await getWork(tx, work.id);
        if (now.change.pull?.head === known.head) await takeForeignHead(tx, now, head);
      });
    }

    const news: Pick<Arrival, "key" | "what" | "text" | "url">[] = [];
    if (state !== "open")
      news.push({
        key: `${state} ${known.number} ${head} ${known.closedAt ?? ""}`,
        what: { kind: state },
        text: `The pull request was ${state}.`,
        url,
      });
    else if (hasConflicts)
      news.push({
        key: `conflict ${head}`,
        what: { kind: "conflict", commit: head },
        text: "The pull request has conflicts.",
        url,
      });
    else {
      for (const { id, name, summary, url } of await this.#forge.failures(address.room, head)) {
        const what = {
          kind: "check",
          commit: head,
          name,
          hasPassed: false,
          isFork: false,
          isOnDefaultBranch: false,
        } as const;
        news.push({ key: `failure ${head} ${id} ${known.closedAt ?? ""}`, what, text: summary, url });
      }
    }
    if (news.length === 0) return;
    const reach = (await this.#forge.isPublic(address.room)) ? "public" : "team";
    await this.#inbox.receive(news.map((each) => ({ ...each, address, reach, sender: FORGE })));
  }
}
