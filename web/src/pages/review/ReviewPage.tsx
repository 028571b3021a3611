import { type ComponentProps, type ReactNode, useCallback, useState } from "react";
import { Link, Redirect, useParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { type Status, useApi } from "../../api.ts";
import { isWide } from "../../components/diff/is-wide.ts";
import { useViewer } from "../../components/diff/lazy.tsx";
import { Problem } from "../../components/Problem.tsx";
import { plural, useTitle } from "../../format.ts";
import { useBatch } from "./use-batch.ts";
import "../../styles/review.css";
import { Change } from "./Change.tsx";
import { Help } from "./Help.tsx";
import { MergeMany } from "./MergeMany.tsx";
import { maySelect, Row } from "./Row.tsx";
import { useShortcuts } from "./use-keys.ts";
import { type Entry, keyOf, usePrefetch, useQueue } from "./use-queue.ts";
import type { Word } from "./Verdict.tsx";

function open(id: string): void {
  navigate(`/review/${id}`);
  scrollTo(0, 0);
}

export function ReviewPage({ status }: { status: Status }): ReactNode {
  useTitle("Review");
  useViewer();
  const { id } = useParams();
  const { entries, error } = useQueue();
  const [said, setSaid] = useState<Record<string, Word | undefined>>({});
  const [picked, setPicked] = useState<Entry[]>([]);
  const [sheet, setSheet] = useState<"help" | Entry[]>();

  const batch = useBatch({
    onSent: (changes) =>
      setSaid((now) => ({ ...now, ...Object.fromEntries(changes.map((each) => [keyOf(each), "merge"])) })),
    onUndone: setPicked,
  });
  const isInBatch = (entry: Entry | undefined): boolean => !!entry && batch.pending.some((each) => isSame(each, entry));
  const saidTo = (entry: Entry): Word | undefined => (isInBatch(entry) ? "merge" : said[keyOf(entry)]);

  const all = entries ?? [];
  const at = all.findIndex((entry) => entry.id === id || String(entry.number) === id);
  const [previous, current, next] = [all[at - 1], all[at], all[at + 1]];
  usePrefetch(next);
  usePrefetch(all[at + 2]);
  const mergeable = all.filter((entry) => maySelect(entry, saidTo(entry)));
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
  const mayOrder = selected.length > 0 && batch.pending.length === 0;
  useShortcuts({
    j: next && (() => open(next.id)),
    k: previous && (() => open(previous.id)),
    x: current && (() => toggle(current)),
    a: () => setPicked(routine),
    M: mayOrder && (() => setSheet(selected)),
    u: batch.undo,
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
      {!id && next && isWide() && <Redirect to={`/review/${next.id}`} replace />}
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
              Select {routine.length || ""} routine
            </button>
            <button type="button" disabled={!mayOrder} onClick={() => setSheet(selected)}>
              {selected.length > 0 ? `Merge ${selected.length}…` : "Merge…"}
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
              said={saidTo(entry)}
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
          isInBatch={isInBatch(current)}
          onSaid={(key, word) => setSaid((now) => ({ ...now, [key]: word }))}
        />
      )}
      <div className="batch" role="status">
        {batch.undo && (
          <p className="card actions">
            Merging {plural(batch.pending.length, "change")} in a moment.
            <button type="button" onClick={batch.undo}>
              Undo
            </button>
          </p>
        )}
      </div>
      {sheet === "help" && <Help onClose={() => setSheet(undefined)} />}
      {Array.isArray(sheet) && (
        <MergeMany
          changes={sheet}
          onClose={() => setSheet(undefined)}
          person={status.person.id}
          onMerge={() => {
            batch.order(sheet);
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
