import type { ReactNode } from "react";
import { api, useAction, useApi } from "../../api.ts";
import { Buttons } from "../../components/Buttons.tsx";
import { Problem } from "../../components/Problem.tsx";

export function Rules({ mayRevoke }: { mayRevoke: boolean }): ReactNode {
  const { data, error } = useApi("GET /rules", {});
  const revoking = useAction((id: string) => api("DELETE /rules/:id", { params: { id } }));
  return (
    <section className="people">
      <h2>Standing rules</h2>
      {data?.items.length === 0 && <p className="quiet">There are none.</p>}
      {data?.items.map(({ id, text }) => (
        <article key={id} className="card editable" aria-label={text}>
          <p className="as-typed">{text}</p>
          {mayRevoke && (
            <Buttons
              buttons={[{ label: "Revoke", className: "danger", press: () => revoking.mutate(id) }]}
              isBusy={revoking.isPending}
            />
          )}
        </article>
      ))}
      <Problem error={error ?? revoking.error} />
    </section>
  );
}
