import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Warnings as Shown } from "../../api.ts";
import { Warnings } from "../../components/Warnings.tsx";

/** A long list scrolls, to leave room for the diff. A phone shows no scroll bar, so this says when there is more. */
export function AllWarnings({ warnings }: { warnings: Shown }): ReactNode {
  const box = useRef<HTMLElement>(null);
  const end = useRef<HTMLDivElement>(null);
  const [hasMore, setHasMore] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => setHasMore(!seen.at(-1)?.isIntersecting), {
      root: box.current,
      rootMargin: "2px",
    });
    if (end.current) observer.observe(end.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div className="all-warnings">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do */}
      <section ref={box} aria-label="Risk and warnings" tabIndex={0}>
        <Warnings warnings={warnings} />
        <div ref={end} />
      </section>
      {hasMore && <strong>More warnings ↓</strong>}
    </div>
  );
}
