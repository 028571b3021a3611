// An answer waits here for a few seconds, in which it can be undone. It is sent once: when its time is up, or as soon
// as the tab is hidden or closed. It belongs to no page, so going to another loses nothing.

import { useSyncExternalStore } from "react";
import { queries } from "../api.ts";

const UNDO_MS = 5000;

export type Answer =
  | { state: "held"; text: string; name: string; send(): Promise<string>; timer: ReturnType<typeof setTimeout> }
  | { state: "sending" | "sent"; text: string }
  | { state: "refused"; name: string; error: Error };

const answers = new Map<string, Answer>();
const listeners = new Set<() => void>();

/**
 * `text` stands on its card meanwhile, and `name` says which answer it was if it is refused.
 * `send` must use `lastingApi`, and resolves to what was done.
 */
export function holdAnswer(
  { id, name, text }: { id: string; name: string; text: string },
  send: () => Promise<string>,
): void {
  if (isGiven(answers.get(id))) return;
  set(id, { state: "held", text, name, send, timer: setTimeout(() => void release(id), UNDO_MS) });
}

export function undoAnswer(id: string): void {
  const answer = answers.get(id);
  if (answer?.state !== "held") return;
  clearTimeout(answer.timer);
  set(id, undefined);
}

export function undoHeldAnswers(): void {
  for (const id of answers.keys()) undoAnswer(id);
}

/** Its card may ask again, as that of work does which fails a second time. */
export function forgetAnswer(id: string): void {
  if (answers.get(id)?.state === "sent") set(id, undefined);
}

export async function sendHeldAnswers(): Promise<void> {
  await Promise.all([...answers.keys()].map(release));
}

export function isGiven(answer: Answer | undefined): answer is Exclude<Answer, { state: "refused" }> {
  return answer !== undefined && answer.state !== "refused";
}

export function useAnswer(id: string): Answer | undefined {
  return useSyncExternalStore(subscribe, () => answers.get(id));
}

/** A refusal may come when its card is gone, or when its person is on another page. */
export function useRefusals(): { id: string; name: string; error: Error; dismiss(): void }[] {
  const refusals = () =>
    [...answers].flatMap(([id, answer]) =>
      answer.state === "refused" ? { ...answer, id, dismiss: () => set(id, undefined) } : [],
    );
  useSyncExternalStore(subscribe, () => refusals().length);
  return refusals();
}

async function release(id: string): Promise<void> {
  const answer = answers.get(id);
  if (answer?.state !== "held") return;
  clearTimeout(answer.timer);
  set(id, { state: "sending", text: answer.text });
  const outcome = await answer.send().then(
    (text): Answer => ({ state: "sent", text }),
    (error: Error): Answer => ({ state: "refused", name: answer.name, error }),
  );
  await queries.invalidateQueries();
  set(id, outcome);
}

function set(id: string, answer: Answer | undefined): void {
  if (answer) answers.set(id, answer);
  else answers.delete(id);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

// A phone may end a hidden tab with no further event.
document.addEventListener("visibilitychange", () => document.hidden && void sendHeldAnswers());
addEventListener("pagehide", () => void sendHeldAnswers());
