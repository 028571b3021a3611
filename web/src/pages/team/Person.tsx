import { type ReactNode, useRef } from "react";
import { type AnswerOf, api, useAction } from "../../api.ts";
import { Erase } from "../../components/Erase.tsx";
import { Problem } from "../../components/Problem.tsx";

type PersonView = AnswerOf<"GET /people">["items"][number];
type Account = PersonView["accounts"][number];

interface Props {
  person: PersonView;
  isViewer: boolean;
  mayChange: boolean;
  mayRemove: boolean;
}

const keyOf = ({ channel, account, isLinked }: Account): string => `${channel} ${account} ${isLinked}`;

export function Person({ person: { name, isOwner, accounts }, isViewer, mayChange, mayRemove }: Props): ReactNode {
  const linkButton = useRef<HTMLButtonElement>(null);
  const pairing = useAction(async () => {
    unlinking.reset();
    const { message } = await api("POST /pairing-codes", { body: { person: name } });
    return { message, known: accounts.map(keyOf) };
  });
  const unlinking = useAction(async ({ channel, account }: Account): Promise<string> => {
    pairing.reset();
    await api("DELETE /accounts/:channel/:account", { params: { channel, account } });
    // The button that had the focus goes with its account.
    linkButton.current?.focus();
    return `Unlinked ${account} on ${channel}.`;
  });
  // A code works once, so it makes way for the account that it has linked.
  const linked = accounts.find((account) => pairing.data?.known.includes(keyOf(account)) === false);
  return (
    <article className="card person" aria-label={name}>
      <div className="actions">
        <h3>{name}</h3>
        <span className="quiet">
          {isOwner ? "owner" : "member"}
          {isViewer && ", you"}
        </span>
        {mayChange && (
          <button ref={linkButton} type="button" className="aside" onClick={() => pairing.mutate()}>
            Link an account
          </button>
        )}
      </div>
      {accounts.length === 0 && <p className="quiet">No accounts yet.</p>}
      <ul className="accounts">
        {accounts.map((each) => (
          <li key={keyOf(each)}>
            <span className="channel quiet">{each.channel}</span>
            <span className="name">
              <bdi>{each.name}</bdi> {each.account !== each.name && <bdi className="quiet">{each.account}</bdi>}
            </span>
            {!each.isLinked && <span className="quiet">from config.yaml</span>}
            {each.isLinked && mayChange && (
              <button
                type="button"
                className="plain"
                aria-label={`Unlink ${each.account} on ${each.channel}`}
                disabled={unlinking.isPending}
                onClick={() => unlinking.mutate(each)}
              >
                Unlink
              </button>
            )}
          </li>
        ))}
      </ul>
      <div role="status">
        {pairing.data && !linked && (
          <p className="pairing">
            Within an hour, send this to Drover from {isViewer ? "your" : `${name}'s`} account, as a direct message or,
            on GitHub or Gitea, as a comment: <code>{pairing.data.message}</code>
          </p>
        )}
        <p className="quiet outcome">{linked ? `Linked ${linked.account} on ${linked.channel}.` : unlinking.data}</p>
      </div>
      {mayChange && <Forget name={name} />}
      {mayRemove && (
        <Erase
          label="Remove from the team"
          confirmation={`Remove ${name}`}
          warning="Their open work is stopped, and their sign-ins, accounts, devices and timers end."
          erase={() => api("DELETE /members/:name", { params: { name } })}
        />
      )}
      <Problem error={pairing.error ?? unlinking.error} />
    </article>
  );
}

export function FormerMember({ name }: { name: string }): ReactNode {
  return (
    <article className="card person" aria-label={name}>
      <div className="actions">
        <h3>{name}</h3>
        <span className="quiet">no longer a member</span>
      </div>
      <Forget name={name} />
    </article>
  );
}

function Forget({ name }: { name: string }): ReactNode {
  return (
    <Erase
      label="Forget what they said"
      warning={`All that ${name} has said, and all that was private to them, is erased.`}
      erase={() => api("DELETE /people/:name", { params: { name } })}
    />
  );
}
