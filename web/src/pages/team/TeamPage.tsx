import type { ReactNode } from "react";
import { type Status, useApi } from "../../api.ts";
import { ChannelHealth } from "../../components/ChannelHealth.tsx";
import { Problem } from "../../components/Problem.tsx";
import { useTitle } from "../../format.ts";
import { Hosts } from "./Hosts.tsx";
import { Invite } from "./Invite.tsx";
import { Notifications } from "./Notifications.tsx";
import { FormerMember, Person } from "./Person.tsx";
import { Rules } from "./Rules.tsx";
import { TimeZone } from "./TimeZone.tsx";

export function TeamPage({ status: { person: viewer, channels, hosts } }: { status: Status }): ReactNode {
  const { data, error } = useApi("GET /people", {});
  useTitle("Team");
  return (
    <main id="main" className="page narrow">
      <h1>Team</h1>
      <section className="people">
        <h2>Your settings</h2>
        <TimeZone />
        <Notifications />
      </section>
      <section>
        <h2>Channels</h2>
        {channels.length === 0 && <p className="quiet">No channel, such as Slack or GitHub, is connected.</p>}
        <ChannelHealth channels={channels} />
      </section>
      <section>
        <h2>People</h2>
        <Problem error={error} />
        <div className="people">
          {data?.items.map((person) => {
            const isViewer = person.isOwner ? viewer.isOwner : person.name === viewer.id;
            return (
              <Person
                key={person.name}
                person={person}
                isViewer={isViewer}
                mayChange={isViewer || viewer.isOwner}
                mayRemove={viewer.isOwner && !person.isOwner}
              />
            );
          })}
          {data?.former.map((name) => (
            <FormerMember key={name} name={name} />
          ))}
          {viewer.isOwner && <Invite />}
        </div>
        <p className="quiet outcome">On a channel, only these accounts can give orders.</p>
      </section>
      <Hosts hosts={hosts} mayChange={viewer.isOwner} />
      <Rules mayRevoke={viewer.isOwner} />
    </main>
  );
}
