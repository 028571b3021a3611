import { type ReactNode, useId, useRef } from "react";
import { Link, useLocation } from "wouter";
import { whatNeedsYou } from "../../../src/core/api/needs-you.ts";
import type { Status } from "../api.ts";
import { costAgainst } from "../format.ts";
import mark from "../mark.svg";

const GROUPS = {
  Find: ["Search", "Why", "Memory"],
  "For you": ["Timers", "Ahead", "Learn"],
  Manage: ["Team", "Spending", "Connections", "Watchdog"],
};
const OWNERS_PAGES = ["Connections", "Watchdog"];

export function Navigation({ status }: { status: Status }): ReactNode {
  const [location] = useLocation();
  const { spent, limit, pausedAt } = status.today;
  const waiting = whatNeedsYou(status).length;
  return (
    <nav aria-label="Pages">
      <Link href="/" className="brand">
        <img src={mark} alt="" width={20} height={20} />
        <span className="name">Drover</span>
        {waiting > 0 && location !== "/" && <span className="count">{waiting}</span>}
      </Link>
      <PageLink path="/" className="conversation">
        Conversation
      </PageLink>
      <PageLink path="/review">Review</PageLink>
      <PageLink path="/work">Work</PageLink>
      <More isOwner={status.person.isOwner} />
      <Link href="/spending" className="wide-only aside today">
        <span className="unseen">Spending</span> {costAgainst(spent, limit, pausedAt)} today
      </Link>
    </nav>
  );
}

function PageLink({ path, className, children }: { path: string; className?: string; children: string }): ReactNode {
  const [location] = useLocation();
  const isCurrent = location === path || location.startsWith(`${path}/`);
  return (
    <Link href={path} className={className} aria-current={isCurrent ? "page" : undefined}>
      {children}
    </Link>
  );
}

function More({ isOwner }: { isOwner: boolean }): ReactNode {
  const id = useId();
  const menu = useRef<HTMLElement>(null);
  return (
    <>
      <button type="button" className="more" popoverTarget={id}>
        More
      </button>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: Enter on a link is a click too */}
      <section
        ref={menu}
        id={id}
        popover="auto"
        className="menu"
        aria-label="More pages"
        onClick={() => menu.current?.hidePopover()}
      >
        {Object.entries(GROUPS).map(([group, names]) => (
          <div key={group}>
            <p className="quiet">{group}</p>
            {names
              .filter((name) => isOwner || !OWNERS_PAGES.includes(name))
              .map((name) => (
                <PageLink key={name} path={`/${name.toLowerCase()}`}>
                  {name}
                </PageLink>
              ))}
          </div>
        ))}
      </section>
    </>
  );
}
