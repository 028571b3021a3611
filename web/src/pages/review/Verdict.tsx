// Go, Merge and No. They keep their places whatever happens, and never pass on to another change by themselves.

import { type ReactNode, useEffect, useRef, useState } from "react";
import { describeMerge } from "../../../../src/core/api/describe-changes.ts";
import { shortCommit } from "../../../../src/core/short-commit.ts";
import { lastingApi, type Warnings as Shown, type WorkDetail } from "../../api.ts";
import { forgetAnswer, holdAnswer, isGiven, undoAnswer, useAnswer } from "../../components/held-answers.ts";
import { Risk } from "../../components/Warnings.tsx";
import { AllWarnings } from "./AllWarnings.tsx";
import { useKeys } from "./use-keys.ts";

/** Longer than the gap in a double tap. */
const SETTLE_MS = 800;
const PROSE_MS = 1500;

const WORDS = {
  go: { key: "g", label: "Go", receipt: "Go given" },
  merge: { key: "m", label: "Merge", receipt: "Merge ordered" },
  no: { key: "n", label: "No", receipt: "You said no" },
};

export type Word = keyof typeof WORDS;

export function receiptOf(word: Word): string {
  return WORDS[word].receipt;
}

/** A button that has just appeared may lie under a finger that was aimed at something else. */
export function useIsSettled(): boolean {
  const [isSettled, setIsSettled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setIsSettled(true), SETTLE_MS);
    return () => clearTimeout(timer);
  }, []);
  return isSettled;
}

interface Props {
  work: WorkDetail;
  /** The one on screen. */
  commit: string;
  /** What has been said to that commit here. */
  said: Word | undefined;
  onSaid(word: Word | undefined): void;
  warnings: Shown | undefined;
  /** Comments that are not sent yet. */
  unsent: number;
  isInBatch: boolean;
}

export function Verdict({ work, commit, said, onSaid, warnings, unsent, isInBatch }: Props): ReactNode {
  const { id, evidence, merge } = work;
  const isSettled = useIsSettled();
  const [armed, setArmed] = useState<Word>();
  const offer = work.decisions.find((decision) => decision.commit === commit);
  // A go closes its offer, and a merge may still follow it.
  const answerId = `${id} ${commit} ${offer?.id}`;
  const answer = useAnswer(answerId);
  const isUnderWay = isGiven(answer) && answer.state !== "sent";
  const say = (word: Word): void => {
    const send = (): Promise<unknown> =>
      word === "merge"
        ? lastingApi("POST /merges", { body: { work: [id], commits: [commit] } })
        : lastingApi("POST /decisions/:id", { params: { id: offer?.id ?? "" }, body: { answer: word, commit } });
    const { label, receipt } = WORDS[word];
    forgetAnswer(answerId);
    onSaid(word);
    holdAnswer({ id: answerId, name: `${label} for #${work.number}`, text: receipt }, async () => {
      await send().catch((error: unknown) => {
        onSaid(undefined);
        throw error;
      });
      return receipt;
    });
  };
  const undo = (): void => {
    if (answer?.state !== "held") return;
    undoAnswer(answerId);
    onSaid(undefined);
  };
  const isOpen = work.commit === commit && !work.isSuperseded && !isUnderWay && !isInBatch;
  const may: Record<Word, boolean> = {
    go: isOpen && !!offer?.options.includes("go"),
    merge: isOpen && work.mayMerge && !!merge && merge !== "queued" && merge !== "merged",
    no: isOpen && !!offer?.options.includes("no"),
  };
  const words = Object.keys(WORDS) as Word[];

  // A typist may believe that they are in a field. So a letter alone does nothing, and one in a run of others is prose.
  const typedAt = useRef(0);
  useKeys((key, isRepeat) => {
    const isProse = Date.now() - typedAt.current < PROSE_MS;
    if (key === "Escape") typedAt.current = 0;
    else if (key.length === 1 && !"jkxu?".includes(key)) typedAt.current = Date.now();
    const word = words.find((each) => WORDS[each].key === key && may[each] && !isProse);
    setArmed(word);
    if (key === "u") undo();
    if (key !== "Enter" || !armed) return word !== undefined;
    if (may[armed] && !isRepeat) say(armed);
    return true;
  });

  // An Enter that follows anything else is meant for that.
  useEffect(() => {
    const listening = new AbortController();
    for (const event of ["pointerdown", "focusin", "blur"])
      addEventListener(event, () => setArmed(undefined), { signal: listening.signal });
    return () => listening.abort();
  }, []);

  const short = shortCommit(commit);
  const standing = merge === "queued" || merge === "merged" ? ` It is ${describeMerge(work)}.` : "";
  return (
    <>
      <div className="verdict-note">
        {warnings ? (
          <AllWarnings warnings={warnings} />
        ) : (
          evidence?.commit === commit && (
            <p>
              <Risk risk={evidence.risk} /> {evidence.reasons.join("; ")}
            </p>
          )
        )}
        {!warnings && work.changesRequested && <p>{work.changesRequested}</p>}
        {unsent > 0 && <p>Your comments are not sent yet.</p>}
        <p role="status">
          {armed ? (
            <strong>
              Press Enter to say {armed} to #{work.number} at {short}.
            </strong>
          ) : (
            `${said ? `${receiptOf(said)}.` : ""}${standing}`
          )}{" "}
          {answer?.state === "held" && (
            <button type="button" onClick={undo}>
              Undo
            </button>
          )}
        </p>
      </div>
      <div className="verdict-words">
        {words.map((word) => (
          <button
            key={word}
            type="button"
            className={`${word === "go" ? "primary" : ""} ${armed === word ? "armed" : ""}`}
            aria-keyshortcuts={WORDS[word].key}
            disabled={!may[word] || !isSettled}
            onClick={() => say(word)}
          >
            {WORDS[word].label} {word !== "no" && <code>{short}</code>}
          </button>
        ))}
      </div>
    </>
  );
}
