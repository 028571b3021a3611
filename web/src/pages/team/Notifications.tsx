import type { ReactNode } from "react";
import { useAction } from "../../api.ts";
import { Buttons } from "../../components/Buttons.tsx";
import { Problem } from "../../components/Problem.tsx";
import { canNotify, isNotifying, startNotifying, stopNotifying } from "../../notifications.ts";

export function Notifications(): ReactNode {
  const switching = useAction((isWanted: boolean) => (isWanted ? startNotifying() : stopNotifying()));
  const isOn = isNotifying();
  return (
    <div className="card person">
      <div className="actions">
        <h3>Notifications</h3>
        <span className="quiet" role="status">
          {isOn ? "on in this browser" : "off"}
        </span>
        {canNotify && (
          <div className="aside">
            <Buttons
              buttons={[{ label: isOn ? "Turn off" : "Turn on", press: () => switching.mutate(!isOn) }]}
              isBusy={switching.isPending}
            />
          </div>
        )}
      </div>
      <p className="quiet outcome">
        {canNotify
          ? "You are notified only when something waits for you: a question, a failure, or a change that needs your go. The console must be open, but can be in the background."
          : "This browser cannot show notifications here. They need HTTPS or localhost, and on an iPhone the installed console."}
      </p>
      <Problem error={switching.error} />
    </div>
  );
}
