// Asks each repository for what is new since its cursor, which moves only once that has been stored.
import PQueue from "p-queue";
import type { Inbox } from "../../core/channel.ts";
import { nap } from "../../core/durations.ts";
import { log } from "../../core/log.ts";
import { repoPath } from "./addresses.ts";
import { type Scene, sceneOf } from "./arrivals.ts";
import { CI_LAG_MS } from "./checks.ts";
import type { Dialect } from "./dialect.ts";
import type { Health } from "./health.ts";
import type { Identity } from "./identity.ts";
import { isDue } from "./rate-limit.ts";
import { readNews } from "./reading.ts";
import { NumberedRepository, rememberRoom } from "./renames.ts";

// A forge dates a post before its lists show it, and running CI is not read each time. So each poll looks back this far.
const OVERLAP_MS = CI_LAG_MS + 60_000;
// A time in a list's address is kept, and with it the list's ETag, until the list is this long.
const LONGEST_KEPT_LIST = 50;
// Anybody can send a bad signature, and must not be able to use up the rate limit that way.
const SOONEST_AGAIN_MS = 30_000;

interface Parts {
  dialect: Dialect;
  identity: Identity;
  inbox: Inbox;
  health: Health;
  signal: AbortSignal;
}

export class Poller {
  private readonly parts: Parts;
  // GitHub asks for one request at a time.
  private readonly queue = new PQueue({ concurrency: 1 });
  private readonly waiting = new Map<string, Promise<boolean>>();
  /** The keys of each room's latest poll, most of which the next one finds again. */
  private readonly stored = new Map<string, Set<string>>();
  /** A room with no cursor starts here: when Drover last knew that it was not among the rooms. */
  private newRoomsFrom = Date.now();
  /** Each room's repository as it was last seen. */
  private readonly repositories = new Map<string, NumberedRepository>();
  /** The time in the addresses of each room's lists, which may be long before its cursor. */
  private readonly listedSince = new Map<string, Date>();
  private round = 0;
  private isHurrying = false;
  private hurriedAt = 0;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  async run(intervalMs: number): Promise<void> {
    const { signal } = this.parts;
    while (!signal.aborted) {
      await this.pollAll();
      await nap(intervalMs, signal);
    }
  }

  /** Brings the next poll forward. However often it is called, that makes two polls a minute at most. */
  async hurry(): Promise<void> {
    if (this.isHurrying) return;
    this.isHurrying = true;
    await nap(Math.max(0, this.hurriedAt + SOONEST_AGAIN_MS - Date.now()), this.parts.signal);
    this.isHurrying = false;
    this.hurriedAt = Date.now();
    await this.pollAll();
  }

  /** Whether all that is new in the room has been stored. */
  async catchUp(room: string): Promise<boolean> {
    if (!(await this.rooms()).includes(room)) return false;
    const hasCaughtUp = await this.enqueue(room);
    if (!hasCaughtUp) void this.hurry();
    return hasCaughtUp;
  }

  private async pollAll(): Promise<void> {
    const { identity, inbox, health, signal } = this.parts;
    if (signal.aborted) return;
    try {
      const rooms = await this.rooms();
      // With no repository to ask, this is what finds out a bad token.
      await identity.self(inbox);
      health.recovered("account");
      const round = this.round++;
      for (const room of rooms) if (await this.isDue(room, round)) await this.enqueue(room);
    } catch (error) {
      health.failed("account", error);
    }
    if (!signal.aborted) health.report();
  }

  private async isDue(room: string, round: number): Promise<boolean> {
    const { dialect, health } = this.parts;
    try {
      await dialect.api.requireSpare(repoPath(room));
      return isDue(round, await dialect.api.slowdown(repoPath(room)));
    } catch (error) {
      health.failed(room, error);
      return false;
    }
  }

  /** Gives each new room its cursor, before anything is asked of a forge that may be down. */
  private async rooms(): Promise<string[]> {
    const { inbox } = this.parts;
    const start = new Date(this.newRoomsFrom - (this.newRoomsFrom % 1000)).toISOString();
    const now = Date.now();
    const rooms = (await inbox.rooms()).filter(Boolean).map((room) => room.toLowerCase());
    for (const room of rooms) {
      if (!this.stored.has(room) && !(await inbox.cursor(cursorOf(room))))
        await inbox.saveCursor(cursorOf(room), start);
    }
    this.newRoomsFrom = now;
    return rooms;
  }

  /** A poll that has yet to start serves all who ask meanwhile. */
  private enqueue(room: string): Promise<boolean> {
    const { health, signal } = this.parts;
    const waiting = this.waiting.get(room);
    if (waiting) return waiting;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    this.waiting.set(room, promise);
    void this.queue.add(async () => {
      this.waiting.delete(room);
      try {
        if (!signal.aborted) await this.poll(room);
        health.recovered(room);
        resolve(!signal.aborted);
      } catch (error) {
        health.failed(room, error);
        resolve(false);
      }
    });
    return promise;
  }

  private async poll(room: string): Promise<void> {
    const { dialect, inbox, signal } = this.parts;
    const since = new Date((await inbox.cursor(cursorOf(room))) ?? this.newRoomsFrom);
    const scene = await this.sceneOf(room);
    if (!scene) return;
    const now = (dialect.api.clock ?? new Date()).getTime();
    const listedSince = this.listedSince.get(room) ?? since;
    const { arrivals, isQuiet, listed } = await readNews(dialect, scene, { since, listedSince }, inbox);
    if (dialect.api.hasEtags && listed < LONGEST_KEPT_LIST) this.listedSince.set(room, listedSince);
    else this.listedSince.delete(room);
    if (signal.aborted) return;

    const unseen = arrivals.filter(({ key }) => !this.stored.get(room)?.has(key));
    if (unseen.length > 0) await inbox.receive(unseen);
    this.stored.set(room, new Set(arrivals.map(({ key }) => key)));
    const next = new Date(now - OVERLAP_MS);
    if (!isQuiet && next > since) await inbox.saveCursor(cursorOf(room), next.toISOString());
  }

  /** Nothing if the repository was renamed, and is polled under its new name as well. */
  private async sceneOf(room: string): Promise<Scene | undefined> {
    const { dialect, identity, inbox } = this.parts;
    const repository = await dialect.api.get(repoPath(room), NumberedRepository);
    const known = this.repositories.get(room);
    const name = repository.full_name.toLowerCase();
    const self = await identity.self(inbox);
    if (repository.id && repository.id !== known?.id) {
      // If it is refused, the one before must count as new when it comes back.
      this.repositories.delete(room);
      await rememberRoom(inbox, room, repository, self);
    }
    if (name !== (known?.full_name.toLowerCase() ?? room)) {
      dialect.api.follow(repoPath(room), repoPath(name));
      log.warn(`${room} is now ${name} on ${dialect.title}. Drover follows it. Put the new name in config.yaml.`);
    }
    this.repositories.set(room, repository);
    if (name !== room && (await this.rooms()).includes(name)) return undefined;
    return sceneOf(dialect.name, room, repository, self);
  }
}

function cursorOf(room: string): string {
  return `since:${room}`;
}
