import type { FormEvent, ReactNode } from "react";
import { api, useAction, useApi } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";

const BROWSERS = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function TimeZone(): ReactNode {
  const { data, error } = useApi("GET /time-zone", {});
  const saving = useAction((zone: string) => api("POST /time-zone", { body: { zone } }));
  if (!data) return <Problem error={error} />;
  const save = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    saving.mutate(String(new FormData(event.currentTarget).get("zone")));
  };
  return (
    <form className="card person" onSubmit={save}>
      <div className="actions">
        <h3>
          <label htmlFor="time-zone">Time zone</label>
        </h3>
        <select id="time-zone" name="zone" className="aside" defaultValue={data.zone}>
          {[...new Set([data.zone, BROWSERS, "UTC", ...Intl.supportedValuesOf("timeZone")])].map((zone) => (
            <option key={zone}>{zone}</option>
          ))}
        </select>
        <button type="submit" disabled={saving.isPending}>
          Save
        </button>
      </div>
      <p className="quiet outcome" role="status">
        {saving.data
          ? `Saved: ${saving.data.zone}.`
          : "Drover uses this zone for your timers, your quiet hours and the times in your messages."}
        {data.zone !== BROWSERS && ` This browser is in ${BROWSERS}.`}
      </p>
      <Problem error={saving.error} />
    </form>
  );
}
