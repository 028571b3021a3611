import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Moment } from "../../api.ts";
import { when } from "../../format.ts";

export function Timeline({ moments }: { moments: Moment[] }): ReactNode {
  if (moments.length === 0) return null;
  const namesChannels = new Set(moments.flatMap(({ channel }) => channel ?? [])).size > 1;
  return (
    <section>
      <h2>Timeline</h2>
      <ol className="timeline">
        {moments.map(({ at, what, text, channel, object }) => (
          <li key={`${at} ${what} ${object}`}>
            <div className="byline">
              <span className="who">{object ? <Link href={`/objects/${object}`}>{what}</Link> : what}</span>
              {namesChannels && channel && <span>on {channel}</span>}
              <time dateTime={at}>{when(at)}</time>
            </div>
            {text && <p>{text.replaceAll("`", "")}</p>}
          </li>
        ))}
      </ol>
    </section>
  );
}
