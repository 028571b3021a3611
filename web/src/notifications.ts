// Tells a person who has opted in, in this browser, when something is newly held up for them. It needs an open console.

import { isBlocking, type SingleNeed, whatNeedsYou } from "../../src/core/api/needs-you.ts";
import { api, isSignedOut } from "./api.ts";

/** Holds the ids of what has been told, for all tabs. Without it, notifications are off. */
const KEY = "notified";
const TAG = "needs-you";
/** A hidden tab has no stream of changes. */
const LOOK_MS = 20_000;

export const canNotify = "Notification" in globalThis && "serviceWorker" in navigator;

export function isNotifying(): boolean {
  return canNotify && Notification.permission === "granted" && localStorage.getItem(KEY) !== null;
}

export async function startNotifying(): Promise<void> {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("This browser does not let Drover notify you. Allow that in its settings for this site.");
  await navigator.serviceWorker.register("/service-worker.js");
  await navigator.serviceWorker.ready;
  noteTold(await whatBlocks());
}

export async function stopNotifying(): Promise<void> {
  localStorage.removeItem(KEY);
  await withdraw();
}

export function watchForBlocks(): void {
  // The page itself says when Drover cannot be reached, and the next look tries again.
  const onError = (error: Error): unknown => isSignedOut(error) && stopNotifying();
  setInterval(() => isNotifying() && look().catch(onError), LOOK_MS);
}

async function look(): Promise<void> {
  const needs = await whatBlocks();
  if (!isNotifying()) return;
  const told: string[] = JSON.parse(localStorage.getItem(KEY) ?? "[]");
  noteTold(needs);
  if (needs.length === 0 || (document.hasFocus() && location.pathname === "/")) return withdraw();
  const first = needs.find(({ id }) => !told.includes(id));
  if (!first) return;
  const options = {
    tag: TAG,
    body: first.kind === "failure" ? `#${first.work.number} ${first.work.title} has failed.` : first.decision.headline,
    icon: "/app/icon-192.png",
    // Changes come in runs, so a further one only updates what is shown.
    renotify: first.kind === "failure" || !first.decision.commit,
  };
  const title = needs.length === 1 ? "Drover needs you" : `${needs.length} things need you`;
  await (await navigator.serviceWorker.ready).showNotification(title, options);
}

async function whatBlocks(): Promise<SingleNeed[]> {
  return whatNeedsYou(await api("GET /status")).filter(isBlocking);
}

function noteTold(needs: SingleNeed[]): void {
  localStorage.setItem(KEY, JSON.stringify(needs.map(({ id }) => id)));
}

async function withdraw(): Promise<void> {
  const worker = await navigator.serviceWorker.getRegistration();
  for (const shown of (await worker?.getNotifications({ tag: TAG })) ?? []) shown.close();
}
