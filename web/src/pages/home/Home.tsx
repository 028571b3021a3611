import { type ReactNode, useState } from "react";
import { whatNeedsYou } from "../../../../src/core/api/needs-you.ts";
import { api, type Status, useAction } from "../../api.ts";
import { ChannelHealth } from "../../components/ChannelHealth.tsx";
import { sendHeldAnswers } from "../../components/held-answers.ts";
import { Untriaged } from "../../components/Untriaged.tsx";
import { WorkLine } from "../../components/WorkLine.tsx";
import { useTitle } from "../../format.ts";
import { Changes } from "./Changes.tsx";
import { Composer } from "./Composer.tsx";
import { Conversation } from "./Conversation.tsx";
import { Digest } from "./Digest.tsx";
import { keptScroll, wasScrolled } from "./kept-scroll.ts";
import { NeedsYou } from "./NeedsYou.tsx";
import { useAbsence } from "./use-absence.ts";

const SCROLL = keptScroll("side");

export function Home({ status }: { status: Status }): ReactNode {
  const { work, changes, unhandled, untriaged, channels } = status;
  const needs = whatNeedsYou(status);
  const absence = useAbsence();
  // A phone shows one of the two at a time: first whichever has news for its person, and on going back, the chosen one.
  const [pane, setPane] = useState<string>(
    history.state?.pane ?? (needs.some(({ kind }) => kind !== "merges") || absence.since ? "work" : "conversation"),
  );
  const choose = (chosen: string): void => {
    history.replaceState({ pane: chosen }, "");
    setPane(chosen);
  };
  const signingOut = useAction(async () => {
    await sendHeldAnswers();
    await api("DELETE /session");
    sessionStorage.clear();
  });
  useTitle(needs.length > 0 ? `(${needs.length}) Needs you` : undefined);

  return (
    <main id="main" className="home" data-pane={pane}>
      <h1 className="unseen">Home</h1>
      <div className="panes">
        <button type="button" aria-pressed={pane === "conversation"} onClick={() => choose("conversation")}>
          Conversation
        </button>
        <button type="button" aria-pressed={pane === "work"} onClick={() => choose("work")}>
          Needs you {needs.length > 0 && <span className="count">{needs.length}</span>}
        </button>
      </div>
      <section className="talk" aria-label="Conversation">
        <Conversation isThinking={unhandled > 0} />
        <Composer person={status.person.id} />
      </section>
      <div ref={SCROLL} className="side">
        <NeedsYou needs={needs} isWhole={wasScrolled("side")} />
        {absence.since && <Digest since={absence.since} onDismiss={absence.dismiss} />}
        <section aria-labelledby="open-work">
          <h2 id="open-work">Open work</h2>
          {work.length === 0 && <p className="quiet">None.</p>}
          <ul className="list">
            {work.map((item) => (
              <WorkLine key={item.id} work={item} />
            ))}
          </ul>
        </section>
        <Changes changes={changes} />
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
