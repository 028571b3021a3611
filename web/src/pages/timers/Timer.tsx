import cronstrue from "cronstrue";
import { type FormEvent, type ReactNode, useRef, useState } from "react";
import { api, type TimerView, useAction } from "../../api.ts";
import { Buttons } from "../../components/Buttons.tsx";
import { Problem } from "../../components/Problem.tsx";
import { isHere } from "../../format.ts";
import { cronOf, wordsOf } from "./schedule.ts";

const EXAMPLES =
  "Write “every weekday at 9”, “every Monday and Thursday at 2:30 pm”, “every month on the 1st at 8”, “every 15 minutes”, or cron's five fields.";

function describe(cron: string): string {
  const words = wordsOf(cron);
  if (words !== cron) return words.replace("every", "Every");
  return cronstrue.toString(cron, { use24HourTimeFormat: true, throwExceptionOnParseError: false });
}

export function Timer({ timer }: { timer: TimerView }): ReactNode {
  const { id, text, cron, zone, dueAt, go, person, place, mayChange, mayCancel } = timer;
  const [isEditing, setIsEditing] = useState(false);
  const card = useRef<HTMLElement>(null);
  const cancelling = useAction(() => api("DELETE /timers/:id", { params: { id } }));
  const next = new Date(dueAt).toLocaleString(undefined, { dateStyle: "full", timeStyle: "short", timeZone: zone });
  const buttons = [
    ...(mayChange ? [{ label: "Change", press: () => setIsEditing(true) }] : []),
    ...(mayCancel ? [{ label: "Cancel it", className: "danger", press: () => cancelling.mutate() }] : []),
  ];
  const close = (): void => {
    setIsEditing(false);
    // The focus would be lost with the form.
    card.current?.focus();
  };
  return (
    <article ref={card} className="card editable" aria-label={text} tabIndex={-1}>
      <p className="as-typed">{text}</p>
      <p className="quiet">
        {cron ? `${describe(cron)}. Next on` : "Once, on"} {next} ({zone}). For {person}
        {!isHere(place) && `, in ${place}`}
        {go && ", with a go"}.
      </p>
      {isEditing ? (
        <TimerForm timer={timer} onClose={close} />
      ) : (
        <Buttons buttons={buttons} isBusy={cancelling.isPending} />
      )}
      <Problem error={cancelling.error} />
    </article>
  );
}

function TimerForm({
  timer: { id, text, cron, zone, dueAt, go },
  onClose,
}: {
  timer: TimerView;
  onClose(): void;
}): ReactNode {
  const saving = useAction(async (form: FormData) => {
    const typed = String(form.get("when"));
    const when = cron ? cronOf(typed) : typed;
    if (!when) throw new Error(`“${typed}” is no schedule that Drover knows. ${EXAMPLES}`);
    const body = {
      text: String(form.get("text")),
      go: form.has("go"),
      [cron ? "cron" : "at"]: when,
    };
    return api("POST /timers/:id", { params: { id }, body });
  });
  const save = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    saving.mutate(new FormData(event.currentTarget), { onSuccess: onClose });
  };
  const localTime = new Date(dueAt).toLocaleString("sv", { timeZone: zone }).slice(0, 16).replace(" ", "T");
  return (
    <form onSubmit={save}>
      <label>
        What to do
        {/* biome-ignore lint/a11y/noAutofocus: it takes the place of the button that had the focus */}
        <textarea autoFocus name="text" defaultValue={text} rows={3} required />
      </label>
      <label>
        {cron ? `How often, in ${zone}` : `When, in ${zone}`}
        <input
          name="when"
          type={cron ? "text" : "datetime-local"}
          defaultValue={cron ? wordsOf(cron) : localTime}
          required
        />
      </label>
      {cron && !saving.error && <p className="quiet">{EXAMPLES}</p>}
      <label className="tick">
        <input name="go" type="checkbox" defaultChecked={go} /> Deliver its work without asking
      </label>
      <div className="actions">
        <button type="submit" disabled={saving.isPending}>
          Save
        </button>
        <button type="button" className="plain" onClick={onClose}>
          Leave as it is
        </button>
      </div>
      <Problem error={saving.error} />
    </form>
  );
}
