import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { describePause } from "../../../src/core/amounts.ts";
import { api, type Status, useAction } from "../api.ts";
import { inUnit, listed, plural } from "../format.ts";
import { useFocusKey } from "../use-focus-key.ts";
import { undoHeldAnswers } from "./held-answers.ts";
import { Markdown } from "./Markdown.tsx";
import { Navigation } from "./Navigation.tsx";
import { Problem } from "./Problem.tsx";
import { Refusals } from "./Refusals.tsx";

export function Header({
  status,
  isLive,
  problems,
}: {
  status: Status;
  isLive: boolean;
  problems: string[];
}): ReactNode {
  const stopping = useAction(() => {
    // A Retry or a Merge that is still held would be sent after the stop.
    undoHeldAnswers();
    return api("POST /stop");
  });
  const resuming = useAction(() => api("POST /resume"));
  const leaving = useAction(() => api("DELETE /resume"));
  const { limit, pausedAt } = status.today;
  const halted = [
    ...(status.resumable > 0 ? [`${plural(status.resumable, "task")} stopped`] : []),
    ...(status.keptRequests > 0 ? [`${plural(status.keptRequests, "request")} kept`] : []),
  ];
  return (
    <header className="header">
      <div className="bar">
        <Navigation status={status} />
        <Jump />
        {status.person.isOwner && (
          <button type="button" className="danger" disabled={stopping.isPending} onClick={() => stopping.mutate()}>
            Stop everything
          </button>
        )}
      </div>
      <div role="status">
        {!isLive && <p className="banner">Not connected. Trying again…</p>}
        {pausedAt && (
          <p className="banner">
            {describePause(inUnit(limit[pausedAt], pausedAt), status.person.isOwner)}
            {status.person.isOwner && <Link href="/spending">Raise the cap</Link>}
          </p>
        )}
        {halted.length > 0 && (
          <p className="banner">
            {listed(halted)}. Nothing is lost.
            <button type="button" disabled={resuming.isPending} onClick={() => resuming.mutate()}>
              Resume all
            </button>
            <button type="button" className="plain" onClick={() => leaving.mutate()}>
              {status.keptRequests > 0 ? "Leave stopped, and drop what was kept" : "Leave stopped"}
            </button>
          </p>
        )}
        {stopping.data?.stopped === 0 && stopping.data.kept === 0 && (
          <p className="banner">
            {stopping.data.text}
            <button type="button" className="plain" onClick={stopping.reset}>
              Dismiss
            </button>
          </p>
        )}
        {problems.map((problem) => (
          <div key={problem} className="banner">
            <Markdown text={problem} />
          </div>
        ))}
      </div>
      <Problem error={stopping.error ?? resuming.error ?? leaving.error} />
      <Refusals />
    </header>
  );
}

function isControlK({ key, metaKey, ctrlKey }: KeyboardEvent): boolean {
  return key === "k" && (metaKey || ctrlKey);
}

function Jump(): ReactNode {
  const [, navigate] = useLocation();
  const input = useFocusKey<HTMLInputElement>(isControlK);
  const jump = (form: FormData): void => {
    const id = String(form.get("id")).trim().replace(/^#/, "");
    const page = /^(\d+|wrk_\w+)$/.test(id)
      ? "/work/"
      : /^[a-z]{3}_[a-z0-9]{10,12}$/.test(id)
        ? "/objects/"
        : "/search?q=";
    if (id) navigate(page + encodeURIComponent(id));
  };
  return (
    <form className="jump wide-only" action={jump}>
      <input
        ref={input}
        name="id"
        aria-label="Search, or go to a number or an id"
        placeholder="Search, #number or id"
        autoComplete="off"
      />
      <kbd aria-hidden>Ctrl K</kbd>
    </form>
  );
}
