// What is wrong with each channel. It shows at once; the owner is told once, and only if it lasts.

import { OWNER } from "../core/authority.ts";
import type { Timeout } from "../core/awake.ts";
import { awakeTimeout } from "../core/awake.ts";
import type { Config } from "../core/config-file.ts";
import { log } from "../core/log.ts";
import { redact } from "../core/secrets.ts";
import { settingsOf } from "../intake/rooms.ts";
import { postNotice, wasToldLately } from "../notices/notices.ts";
import { findPerson } from "../notices/whereabouts.ts";
import type { Store } from "../store/store.ts";

const GRACE_MS = 2 * 60_000;
/** A connection that comes and goes is not news each time. */
const TELL_AGAIN_AFTER_MS = 6 * 3600_000;

type Direction = "receiving" | "sending";

export class ChannelHealth {
  readonly #store: Store;
  readonly #config: Config["channels"];
  readonly #problems = new Map<string, Partial<Record<Direction, string>>>();
  readonly #graces = new Map<string, Timeout>();

  constructor(store: Store, config: Config["channels"], connected: string[]) {
    this.#store = store;
    this.#config = config;
    for (const name of connected) this.add(name);
  }

  add(channel: string): void {
    if (!this.#problems.has(channel)) this.#problems.set(channel, {});
  }

  report(channel: string, direction: Direction, problem?: string): void {
    if (this.#problems.get(channel)?.[direction] === problem) return;
    const before = this.#problemOf(channel);
    this.#problems.set(channel, { ...this.#problems.get(channel), [direction]: problem });
    const now = this.#problemOf(channel);
    this.#store.signal("channels");
    if (now && !before) {
      log.warn(`${channel}: ${now}`);
      const { pollSeconds = Infinity } = settingsOf(this.#config, channel);
      const grace = awakeTimeout(Math.min(GRACE_MS, 4000 * pollSeconds));
      grace.signal.onabort = () =>
        void this.#tellOwner(channel).catch((error: unknown) => log.error("Telling the owner", error));
      this.#graces.set(channel, grace);
    } else if (!now) {
      log.info(`${channel} works again.`);
      this.#graces.get(channel)?.clear();
    }
  }

  list(): { name: string; problem?: string }[] {
    return [...this.#problems.keys()].map((name) => ({ name, problem: this.#problemOf(name) }));
  }

  /** For a node that no longer holds the connections. */
  forget(): void {
    for (const grace of this.#graces.values()) grace.clear();
    for (const name of this.#problems.keys()) this.#problems.set(name, {});
    this.#store.signal("channels");
  }

  #problemOf(channel: string): string | undefined {
    const { receiving, sending } = this.#problems.get(channel) ?? {};
    const problem = receiving ?? sending;
    return problem && redact(problem);
  }

  async #tellOwner(channel: string): Promise<void> {
    const problem = this.#problemOf(channel);
    const [topic, lead] = [`channel ${channel} ${problem}`, `The channel ${channel} is not working. ${problem}`];
    await this.#store.transact("work", async (tx) => {
      if (await wasToldLately(tx, topic, TELL_AGAIN_AFTER_MS)) return;
      await postNotice(tx, { kind: "blocked", to: await findPerson(tx, OWNER, channel), topic, lead });
    });
  }
}
