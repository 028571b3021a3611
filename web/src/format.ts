import { useEffect } from "react";
import { type Unit, unitAgainst, unitOf } from "../../src/core/amounts.ts";

export { type Unit, unitOf };
export type Amount = Record<Unit, number>;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function inUnit(value: number, unit: Unit): string {
  if (unit === "tokens") return `${compact.format(value)} tokens`;
  return value > 0 && value < 0.01 ? "<$0.01" : `$${value.toFixed(2)}`;
}

export function costAgainst(spent: Amount, limit: Amount, unit = unitAgainst(spent, limit)): string {
  return `${inUnit(spent[unit], unit).replace(" tokens", "")} of ${inUnit(limit[unit], unit)}`;
}

export function size(bytes: number): string {
  return bytes < 1000
    ? `${bytes} B`
    : bytes < 1e6
      ? `${Math.round(bytes / 1000)} kB`
      : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** The day shows only if it is not today. */
export function when(iso: string): string {
  const date = new Date(iso);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, {
    hour: "numeric",
    minute: "2-digit",
    ...(!isToday && { month: "short", day: "numeric" }),
  });
}

export function plural(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function listed(names: string[]): string {
  return new Intl.ListFormat("en").format(names);
}

/** A place is a channel and a room. The console speaks on these two channels, in no room. */
export function isHere(place: string): boolean {
  return place === "api" || place === "console";
}

export function useTitle(title: string | undefined): void {
  useEffect(() => {
    document.title = title ? `${title} · Drover` : "Drover";
  }, [title]);
}
