import type { ReactNode } from "react";
import { api, type HostView, useAction } from "../../api.ts";
import { Erase } from "../../components/Erase.tsx";
import { LineForm } from "../../components/LineForm.tsx";
import { Problem } from "../../components/Problem.tsx";
import { listed, plural } from "../../format.ts";

export function Hosts({ hosts, mayChange }: { hosts: HostView[]; mayChange: boolean }): ReactNode {
  const pairing = useAction(async (typed: string) => {
    const name = typed.trim();
    const { token, server } = await api("POST /hosts", { body: { name } });
    return `DROVER_DAEMON_TOKEN=${token} drover daemon --server ${server} --name ${name} --repo .`;
  });
  return (
    <section className="people">
      <h2>Hosts</h2>
      {hosts.map((host) => (
        <Host key={host.name} host={host} mayChange={mayChange} />
      ))}
      {mayChange && <LineForm label="A device's name" placeholder="laptop" verb="Pair a device" action={pairing} />}
      <div role="status">
        {pairing.data && (
          <p className="pairing">
            On the device, in the repository that Workers should use, run <code>{pairing.data}</code>
          </p>
        )}
      </div>
      <Problem error={pairing.error} />
    </section>
  );
}

function Host({ host, mayChange }: { host: HostView; mayChange: boolean }): ReactNode {
  const { name, kind, state, since, person, isLead, repos, openWork } = host;
  const isThere = state === "present" || state === "draining";
  return (
    <article className="card person" aria-label={name}>
      <div className="actions">
        <h3>{name}</h3>
        <span className="quiet">{kind === "device" ? `${person}'s device` : isLead ? "node, leading" : "node"}</span>
        <span className={`state aside ${isThere ? "well" : "queued"}`}>
          {isThere ? state : `${state} since ${new Date(since).toLocaleString()}`}
        </span>
      </div>
      <p className="quiet">
        {repos.length > 0 && `Lends ${listed(repos)}. `}
        {plural(openWork, "open task")}.
      </p>
      {mayChange && kind === "device" && (
        <Erase
          label="Revoke"
          confirmation="Revoke its token"
          warning={`The token of ${name} stops working, and the device's open tasks fail.`}
          erase={() => api("DELETE /hosts/:name", { params: { name } })}
        />
      )}
    </article>
  );
}
