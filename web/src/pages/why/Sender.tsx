import type { ReactNode } from "react";
import type { EventView } from "../../api.ts";
import { Anchor } from "../../components/Anchor.tsx";
import { isHere, when } from "../../format.ts";

/** Anybody can take any name, so the trust always stands beside it, and `bdi` keeps a name from reordering that. */
export function Sender({ event, children }: { event: EventView; children?: ReactNode }): ReactNode {
  const { sender, place, url, at } = event;
  const trust = event.isDrovers ? "Drover" : event.trust;
  return (
    <div className="byline">
      <bdi className="who">{sender}</bdi>
      <span className={`trust ${trust}`}>{trust}</span>
      {!isHere(place) && (
        <span>
          on{" "}
          <Anchor href={url}>
            <bdi>{place}</bdi>
          </Anchor>
        </span>
      )}
      <time dateTime={at}>{when(at)}</time>
      {children}
    </div>
  );
}
