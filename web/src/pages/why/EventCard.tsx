import { type ReactNode, useState } from "react";
import { type AnswerOf, api, useApi } from "../../api.ts";
import { Erase } from "../../components/Erase.tsx";
import { isTheirs } from "./rights.ts";
import { Sender } from "./Sender.tsx";
import { Verdict } from "./Verdict.tsx";
import { isVerdict } from "./verdicts.ts";

/** An event on its own page. It is shown as typed, since Markdown can hide words from whoever overrules it. */
export function EventCard({ object }: { object: AnswerOf<"GET /objects/:id"> }): ReactNode {
  const { id, text, verdict, reason = "", isShadow = false } = object;
  // Only the list says who sent it and where, and that never changes.
  const { data } = useApi("GET /events", { query: { about: id } }, { version: id });
  const listed = data?.items.find((event) => event.id === id);
  const isOwn = isTheirs(listed, useApi("GET /status", {}).data?.person);
  const [said, setSaid] = useState("");
  return (
    <section>
      <div className={isShadow ? "card event in-shadow" : "card event"}>
        {listed && <Sender event={listed} />}
        <p className="as-typed">{text}</p>
        {isVerdict(verdict) && (
          <Verdict event={{ id, verdict, reason, isShadow }} isTheirs={isOwn} onOverruled={setSaid} />
        )}
      </div>
      {isOwn && (
        <Erase
          label="Forget this message"
          warning="The message is also erased from search, memories, transcripts and summaries."
          erase={() => api("DELETE /events/:id", { params: { id } })}
        />
      )}
      <p className="quiet outcome" role="status">
        {said}
      </p>
    </section>
  );
}
