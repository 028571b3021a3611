import { Fragment, type ReactNode, useEffect, useRef, useState } from "react";

/** Longer than an answer can be undone. */
const AT_REST_MS = 10_000;

export interface Standing {
  /** It has left the list, and only keeps its place. */
  isGone?: boolean;
  /** It came after the list was first drawn. */
  isNew?: boolean;
}

interface Props<Item> {
  items: Item[];
  children(item: Item, standing: Standing, previous: Item | undefined): ReactNode;
}

/** While it is pointed at, and for a while after it was used, nothing leaves or changes places, and what is new comes last. */
export function SteadyList<Item extends { id: string }>({ items, children }: Props<Item>): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  const [first] = useState(() => new Set(items.map(({ id }) => id)));
  const isInUse = useIsInUse(list);
  const drawn = useRef(items);
  const current = new Map(items.map((item) => [item.id, item]));
  const shown = isInUse ? [...new Map([...drawn.current, ...items].map((item) => [item.id, item])).values()] : items;
  useEffect(() => {
    drawn.current = shown;
  });
  return (
    <div ref={list} className="cards">
      {shown.map((item, place) => (
        <Fragment key={item.id}>
          {children(item, { isGone: !current.has(item.id), isNew: !first.has(item.id) }, shown[place - 1])}
        </Fragment>
      ))}
    </div>
  );
}

function useIsInUse(list: { current: HTMLElement | null }): boolean {
  const [isInUse, setIsInUse] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const rest = (): void => {
      // On a touch screen, what was last tapped stays hovered.
      if (matchMedia("(hover: hover)").matches && list.current?.matches(":hover")) hold();
      else setIsInUse(false);
    };
    const hold = (): void => {
      setIsInUse(true);
      clearTimeout(timer);
      timer = setTimeout(rest, AT_REST_MS);
    };
    for (const type of ["pointerover", "pointerdown", "click", "keydown", "focusin"])
      list.current?.addEventListener(type, hold, { signal: listening.signal });
    return () => {
      listening.abort();
      clearTimeout(timer);
    };
  }, [list]);
  return isInUse;
}
