import { type ReactNode, useState } from "react";
import { api, type DecisionView, type Status, useAction } from "../../api.ts";
import { ChannelHealth } from "../../components/ChannelHealth.tsx";
import { Decision } from "../../components/Decision.tsx";
import { Untriaged } from "../../components/Untriaged.tsx";
import { WorkLine } from "../../components/WorkLine.tsx";
import { useTitle } from "../../format.ts";
import { Changes } from "./Changes.tsx";
import { Composer } from "./Composer.tsx";
import { Conversation } from "./Conversation.tsx";
import { Digest } from "./Digest.tsx";
import { useAbsence } from "./use-absence.ts";

export function Home({ status }: { status: Status }): ReactNode {
  const { work, decisions, unhandled, untriaged, channels } = status;
  const absence = useAbsence();
  // A phone shows one of the two at a time, and first whichever has news for its person.
  const [pane, setPane] = useState(decisions.length > 0 || absence.since ? "work" : "conversation");
  const signingOut = useAction(() => api("DELETE /session").then(() => sessionStorage.clear()));
  useTitle(decisions.length > 0 ? `(${decisions.length}) Needs you` : undefined);

  // A go for work that is still running can wait; anything else holds something up.
  const canWait = (decision: DecisionView): boolean =>
    decision.kind === "delivery" && work.find(({ id }) => id === decision.work)?.waitingOn !== "go";
  return (
    <main id="main" className="home" data-pane={pane}>
      <h1 className="unseen">Home</h1>
      <div className="panes">
        <button type="button" aria-pressed={pane === "conversation"} onClick={() => setPane("conversation")}>
          Conversation
        </button>
        <button type="button" aria-pressed={pane === "work"} onClick={() => setPane("work")}>
          Needs you {decisions.length > 0 && <span className="count">{decisions.length}</span>}
        </button>
      </div>
      <section className="talk" aria-label="Conversation">
        <Conversation isThinking={unhandled > 0} />
        <Composer person={status.person.id} />
      </section>
      <div className="side">
        {absence.since && <Digest since={absence.since} onDismiss={absence.dismiss} />}
        <section aria-labelledby="needs-you">
          <h2 id="needs-you">Needs you {decisions.length > 0 && <span className="count">{decisions.length}</span>}</h2>
          {decisions.length === 0 && <p className="quiet">Nothing right now.</p>}
          {/* In the order in which they came, so that no button moves under a pointer because work has finished. */}
          {decisions.map((decision) => (
            <Decision key={decision.id} decision={decision} canWait={canWait(decision)} />
          ))}
        </section>
        <section aria-labelledby="open-work">
          <h2 id="open-work">Open work</h2>
          {work.length === 0 && <p className="quiet">None.</p>}
          <ul className="list">
            {work.map((item) => (
              <WorkLine key={item.id} work={item} />
            ))}
          </ul>
        </section>
        <Changes status={status} />
        <div className="side-foot">
          <Untriaged count={untriaged} />
          <ChannelHealth channels={channels} />
          <button type="button" className="plain sign-out" onClick={() => signingOut.mutate()}>
            Sign out{status.person.isOwner ? "" : ` ${status.person.id}`}
          </button>
        </div>
      </div>
    </main>
  );
}
