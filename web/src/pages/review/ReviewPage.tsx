import { type ComponentProps, type ReactNode, useCallback, useState } from "react";
import { Link, Redirect, useParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { type Status, useApi } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { useTitle } from "../../format.ts";
import "../../styles/review.css";
import { Change } from "./Change.tsx";
import { Help } from "./Help.tsx";
import { MergeMany } from "./MergeMany.tsx";
import { Row } from "./Row.tsx";
import { useShortcuts } from "./use-keys.ts";
import { type Entry, usePrefetch, useQueue } from "./use-queue.ts";
import type { Word } from "./Verdict.tsx";

/** A narrower screen shows the list or one change, as review.css says. */
const HAS_ROOM_FOR_BOTH = "(min-width: 801px)";

function open(id: string): void {
  navigate(`/review/${id}`);
  scrollTo(0, 0);
}

export function ReviewPage({ status }: { status: Status }): ReactNode {
  useTitle("Review");
  const { id } = useParams();
  const { entries, error } = useQueue();
  const [said, setSaid] = useState<Record<string, Word | undefined>>({});
  const [picked, setPicked] = useState<Entry[]>([]);
  const [sheet, setSheet] = useState<"help" | Entry[]>();

  const all = entries ?? [];
  const at = all.findIndex((entry) => entry.id === id || String(entry.number) === id);
  const [previous, current, next] = [all[at - 1], all[at], all[at + 1]];
  usePrefetch(next);
  usePrefetch(all[at + 2]);
  const mergeable = all.filter(({ isWaiting, mayMerge }) => isWaiting && mayMerge);
  const routine = mergeable.filter(({ warnings, merge }) => warnings.risk === "routine" && merge === "clean");
  // A selection is of a commit, and lapses with it.
  const selected = mergeable.filter((entry) => picked.some((each) => isSame(each, entry)));
  const toggle = useCallback(
    (entry: Entry) =>
      setPicked((now) =>
        now.some((each) => isSame(each, entry)) ? now.filter((each) => !isSame(each, entry)) : [...now, entry],
      ),
    [],
  );
  useShortcuts({
    j: next && (() => open(next.id)),
    k: previous && (() => open(previous.id)),
    x: current && (() => toggle(current)),
    a: () => setPicked(routine),
    M: selected.length > 0 && (() => setSheet(selected)),
    "?": () => setSheet("help"),
  });

  const steps = (
    <div className="steps">
      <Link href="/review" className="narrow-only">
        Queue
      </Link>
      <button
        type="button"
        aria-label="Previous change"
        disabled={!previous}
        onClick={() => previous && open(previous.id)}
      >
        ↑
      </button>
      <button type="button" aria-label="Next change" disabled={!next} onClick={() => next && open(next.id)}>
        ↓
      </button>
    </div>
  );
  return (
    <main id="main" className={id ? "review has-change" : "review"}>
      {!id && next && matchMedia(HAS_ROOM_FOR_BOTH).matches && <Redirect to={`/review/${next.id}`} replace />}
      <h1 className="unseen">Review</h1>
      <section className="queue" aria-label="The queue">
        <div className="queue-head">
          <h2>
            To review <span className="quiet">{entries?.filter(({ isWaiting }) => isWaiting).length}</span>
            <button type="button" className="plain aside wide-only" onClick={() => setSheet("help")}>
              Keys
            </button>
          </h2>
          <div className="actions">
            <button type="button" disabled={routine.length === 0} onClick={() => setPicked(routine)}>
              Select {routine.length} routine
            </button>
            <button type="button" disabled={selected.length === 0} onClick={() => setSheet(selected)}>
              Merge {selected.length}…
            </button>
          </div>
          <Problem error={error} />
        </div>
        <ul>
          {all.map((entry) => (
            <Row
              key={entry.id}
              entry={entry}
              isCurrent={entry === current}
              isSelected={selected.includes(entry)}
              said={said[entry.commit]}
              onToggle={toggle}
              onOpen={open}
            />
          ))}
        </ul>
        {entries?.length === 0 && <p className="quiet entry">No change waits for you.</p>}
      </section>
      {id && (
        <Opened
          key={id}
          {...{ id, said, steps }}
          person={status.person.id}
          entry={current}
          onSaid={(commit, word) => setSaid((now) => ({ ...now, [commit]: word }))}
        />
      )}
      {sheet === "help" && <Help onClose={() => setSheet(undefined)} />}
      {Array.isArray(sheet) && (
        <MergeMany
          changes={sheet}
          onClose={() => setSheet(undefined)}
          onMerged={() => {
            setSaid((now) => ({
              ...now,
              ...Object.fromEntries(sheet.map(({ commit }) => [commit, "merge" as const])),
            }));
            setPicked([]);
            setSheet(undefined);
          }}
        />
      )}
    </main>
  );
}

function isSame(one: Entry, other: Entry): boolean {
  return one.id === other.id && one.commit === other.commit;
}

function Opened({ id, ...props }: Omit<ComponentProps<typeof Change>, "work"> & { id: string }): ReactNode {
  const { data: work, error } = useApi("GET /work/:id", { params: { id } });
  return work ? <Change work={work} {...props} /> : <Problem error={error} />;
}
