import { memo, type ReactNode, useState } from "react";
import { Link } from "wouter";
import { showHidden } from "../../../../src/core/hidden-characters.ts";
import { type NoticeView, type Utterance, useAction } from "../../api.ts";
import { hasDiff, Markdown } from "../../components/Markdown.tsx";
import { isHere, size, when } from "../../format.ts";
import { keptScroll } from "./kept-scroll.ts";
import { loadEarlier, useConversation } from "./use-conversation.ts";

const SCROLL = keptScroll("conversation");

const LABELS: Record<NoticeView["kind"], string> = {
  acceptance: "Started",
  decision: "Asked",
  blocked: "Blocked",
  failure: "Failed",
  abandoned: "Abandoned",
  answer: "Drover",
};

export function Conversation({ isThinking }: { isThinking: boolean }): ReactNode {
  const conversation = useConversation();
  const earlier = useAction(loadEarlier);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do
    <div ref={SCROLL} className="scroller" role="log" aria-label="Messages" tabIndex={0}>
      <div className="messages">
        {conversation?.hasEarlier && (
          <button type="button" className="plain" disabled={earlier.isPending} onClick={() => earlier.mutate()}>
            Show earlier messages
          </button>
        )}
        {conversation?.items.length === 0 && (
          <div className="welcome">
            <p className="heading">What should be done?</p>
            <p className="quiet">
              Ask for several things at once if you like. Each gets a Worker of its own, and nothing leaves its sandbox
              until you say go.
            </p>
          </div>
        )}
        {conversation?.items.map((item, place, items) => (
          <Item key={item.position} item={item} isFollowUp={answeredBy(item) === answeredBy(items[place - 1])} />
        ))}
        {isThinking && <p className="quiet thinking">Thinking…</p>}
      </div>
    </div>
  );
}

function answeredBy(item: Utterance | undefined): string | undefined {
  return item?.from === "drover" ? item.notice.replyTo : undefined;
}

/** `isFollowUp` says that the item above answers the same message, which is then not quoted again. */
const Item = memo(({ item, isFollowUp }: { item: Utterance; isFollowUp: boolean }): ReactNode => {
  if (item.from === "drover")
    return <Notice notice={item.notice} quoted={isFollowUp ? undefined : item.notice.answers} />;
  const { text, attachments, at } = item.message;
  return (
    <article className="message own">
      <Byline label="You" at={at} />
      <Markdown text={text} />
      {attachments.length > 0 && (
        <div className="chips">
          {attachments.map(({ id, name, bytes }) => (
            <Link key={id} href={`/objects/${id}`} className="chip">
              {name} <span className="quiet">{size(bytes)}</span>
            </Link>
          ))}
        </div>
      )}
    </article>
  );
});

function Notice({ notice, quoted }: { notice: NoticeView; quoted: NoticeView["answers"] }): ReactNode {
  const {
    id,
    kind,
    text,
    details,
    foldMark,
    typingHints = [],
    work,
    decision,
    channel,
    room,
    to,
    replyTo,
    at,
  } = notice;
  const [isUnfolded, setIsUnfolded] = useState(false);
  // A work item's page shows a diff far better than a message can.
  const hidesDiff = Boolean(kind === "decision" && decision && work) && hasDiff(details ?? text);
  const place = room ? `${channel} ${room}` : channel;
  const isResult = kind === "answer" && work !== undefined;
  // Buttons take the place of these.
  const shown = [foldMark ?? "", ...typingHints].reduce(
    (rest, part) => rest.replace(part, ""),
    (isUnfolded && !hidesDiff && details) || text,
  );
  return (
    <article className={work ? "message of-work" : "message"} data-kind={isResult ? "result" : kind}>
      <Byline label={isResult ? "Result" : LABELS[kind]} at={at}>
        {to && (
          <span>
            for <bdi>{to}</bdi>
          </span>
        )}
        {!isHere(place) && (
          <span>
            on <bdi>{place}</bdi>
          </span>
        )}
        {work && <Link href={`/work/${work}`}>{hidesDiff ? "Review the diff" : "Open"}</Link>}
        {details && !work && <Link href={`/objects/${id}`}>Open</Link>}
      </Byline>
      {quoted && (
        <blockquote className="answered">
          <Link href={`/objects/${replyTo}`}>
            <bdi>{quoted.sender}</bdi> wrote:
          </Link>{" "}
          <bdi>{showHidden(quoted.text)}</bdi>
        </blockquote>
      )}
      <Markdown text={shown} hidesDiff={hidesDiff} />
      {details && !hidesDiff && (
        <button type="button" className="plain" aria-expanded={isUnfolded} onClick={() => setIsUnfolded(!isUnfolded)}>
          {isUnfolded ? "Show less" : "Show all"}
        </button>
      )}
    </article>
  );
}

function Byline({ label, at, children }: { label: string; at: string; children?: ReactNode }): ReactNode {
  return (
    <div className="byline">
      <span className="who">{label}</span>
      <time dateTime={at}>{when(at)}</time>
      {children}
    </div>
  );
}
