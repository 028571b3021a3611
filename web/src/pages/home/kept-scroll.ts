import type { RefCallback } from "react";

const positions = new Map<string, number>();

/** The ref of an element that scrolls by itself. On going back, a browser restores only the window's position. */
export function keptScroll(name: string): RefCallback<HTMLElement> {
  return (element) => {
    if (!element) return;
    element.scrollTop = positions.get(name) ?? 0;
    return () => {
      positions.set(name, element.scrollTop);
    };
  };
}

export function wasScrolled(name: string): boolean {
  return Boolean(positions.get(name));
}
