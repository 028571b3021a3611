import { type Component, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { unitAgainst } from "../../core/amounts.ts";
import { isAtRest } from "../../core/api/describe-changes.ts";
import type { Status } from "../../core/api/shapes.ts";
import { forTerminal, inUnit, oneLine } from "../../core/text.ts";
import { labelOf } from "../../core/work.ts";
import { danger, dim, warning } from "../common/theme.ts";

/** What is running or is left to deal with, and what today has cost. */
export class StatusLine implements Component {
  /** Undefined while the server cannot be reached. */
  status: Status | undefined;

  render(width: number): string[] {
    if (!this.status) return [truncateToWidth(danger("Not connected. Trying again…"), width)];
    const { work, changes, failed, today, unhandled, problems } = this.status;
    const tally = (["running", "queued", "waiting"] as const).flatMap((state) => {
      const items = work.filter((item) => item.state === state);
      return items.length > 0 ? `${items.length} ${state}` : [];
    });
    const { spent, limit, pausedAt } = today;
    const unit = pausedAt ?? unitAgainst(spent, limit);
    const cost = `${inUnit(spent, unit)}${spent.usd > 0 || pausedAt ? ` of ${inUnit(limit, unit)}` : ""} today`;
    const running = work
      .filter(({ state }) => state === "running")
      .map(labelOf)
      .join(", ");
    const unmerged = changes.filter(isAtRest);
    const yours = unmerged.filter(({ awaitsYourMerge }) => awaitsYourMerge).length;
    const parts = [
      pausedAt ? "paused at today's cap" : unhandled > 0 && "thinking…",
      ...(tally.length > 0 ? tally : ["nothing running"]),
      unmerged.length > 0 && `${unmerged.length} not merged${yours > 0 ? ` (${yours} for you to merge)` : ""}`,
      failed.length > 0 && `${failed.length} failed`,
      cost,
      running,
    ];
    return [
      truncateToWidth(dim(oneLine(forTerminal(parts.filter(Boolean).join(" · ")))), width),
      ...problems.flatMap((problem) => wrapTextWithAnsi(warning(forTerminal(problem)), width)),
    ];
  }

  invalidate(): void {}
}
