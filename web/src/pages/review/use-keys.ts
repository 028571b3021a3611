import { useEffect, useEffectEvent } from "react";

/** Calls `onKey` for a plain key outside any field or dialog. It returns whether it took the key. */
export function useKeys(onKey: (key: string, isRepeat: boolean) => boolean): void {
  const listen = useEffectEvent((event: KeyboardEvent) => {
    const isTyping = (event.target as Element).closest?.("textarea, select, input:not([type=checkbox])");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (onKey(event.key, event.repeat)) event.preventDefault();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => listen(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}

/** For keys that each do one thing. */
export function useShortcuts(shortcuts: Record<string, (() => void) | false | undefined>): void {
  useKeys((key) => {
    const act = shortcuts[key];
    if (act) act();
    return !!act;
  });
}

/** A diff has too many lines for Tab, so `l` goes to the first on the screen, and the arrows go on from there. */
export function useLineKeys(): void {
  useKeys((key) => {
    if (!["l", "ArrowDown", "ArrowUp"].includes(key)) return false;
    const lines = [...document.querySelectorAll<HTMLElement>(".line-number")];
    const at = lines.indexOf(document.activeElement as HTMLElement);
    const next =
      key === "l"
        ? lines.find((line) => line.getBoundingClientRect().top > innerHeight / 8)
        : at >= 0 && lines[at + (key === "ArrowDown" ? 1 : -1)];
    if (next) next.focus();
    return !!next;
  });
}
