import { type Component, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Status } from "../../core/api/shapes.ts";
import { count, dollars, oneLine, printable } from "../../core/text.ts";
import { labelOf } from "../../core/work.ts";
import { danger, dim, warning } from "./theme.ts";

/** What is running, and what today has cost. */
export class StatusLine implements Component {
  /** Undefined while the server cannot be reached. */
  status: Status | undefined;

  render(width: number): string[] {
    if (!this.status) return [truncateToWidth(danger("Not connected. Trying again…"), width)];
    const { work, today, unhandled, problems } = this.status;
    const tally = (["running", "queued", "waiting"] as const).flatMap((state) => {
      const items = work.filter((item) => item.state === state);
      return items.length > 0 ? `${items.length} ${state}` : [];
    });
    const { usd, tokens } = today.spent;
    const cost = `${usd > 0 ? `${dollars(usd)} of ${dollars(today.limit.usd)}` : count(tokens, "token")} today`;
    const running = work
      .filter(({ state }) => state === "running")
      .map(labelOf)
      .join(", ");
    const parts = [unhandled > 0 && "thinking…", ...(tally.length > 0 ? tally : ["nothing running"]), cost, running];
    return [
      truncateToWidth(dim(oneLine(printable(parts.filter(Boolean).join(" · ")))), width),
      ...problems.flatMap((problem) => wrapTextWithAnsi(warning(printable(problem)), width)),
    ];
  }

  invalidate(): void {}
}
