import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { describePause } from "../../../src/core/amounts.ts";
import { api, type Status, useAction } from "../api.ts";
import { costAgainst, inUnit, plural } from "../format.ts";
import mark from "../mark.svg";
import { useFocusKey } from "../use-focus-key.ts";
import { Markdown } from "./Markdown.tsx";
import { Problem } from "./Problem.tsx";

const PAGES = ["Search", "Memory", "Timers", "Ahead", "Learn", "Why", "Team"];

export function Header({
  status,
  isLive,
  problems,
}: {
  status: Status;
  isLive: boolean;
  problems: string[];
}): ReactNode {
  const [location] = useLocation();
  const stopping = useAction(() => api("POST /stop"));
  const resuming = useAction(() => api("POST /resume"));
  const leaving = useAction(() => api("DELETE /resume"));
  const { spent, limit, pausedAt } = status.today;
  const current = (path: string): "page" | undefined => (location === path ? "page" : undefined);
  return (
    <header className="header">
      <div className="bar">
        <nav aria-label="Pages">
          <Link href="/" className="brand" aria-current={current("/")}>
            <img src={mark} alt="" width={20} height={20} />
            <span className="name">Drover</span>
            {status.decisions.length > 0 && location !== "/" && (
              <span className="count">{status.decisions.length}</span>
            )}
          </Link>
          {[...PAGES, ...(status.person.isOwner ? ["Watchdog"] : [])].map((name) => (
            <Link key={name} href={`/${name.toLowerCase()}`} aria-current={current(`/${name.toLowerCase()}`)}>
              {name}
            </Link>
          ))}
          <Link href="/spending" aria-current={current("/spending")}>
            Spending <span className="wide-only quiet">{costAgainst(spent, limit, pausedAt)} today</span>
          </Link>
        </nav>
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
          <p className="banner">{describePause(inUnit(limit[pausedAt], pausedAt), status.person.isOwner)}</p>
        )}
        {status.resumable > 0 && (
          <p className="banner">
            {plural(status.resumable, "work item")} stopped. Nothing is lost.
            <button type="button" disabled={resuming.isPending} onClick={() => resuming.mutate()}>
              Resume all
            </button>
            <button type="button" className="plain" onClick={() => leaving.mutate()}>
              Leave stopped
            </button>
          </p>
        )}
        {stopping.data?.stopped === 0 && (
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
