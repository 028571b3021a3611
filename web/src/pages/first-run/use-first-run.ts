import { useState } from "react";
import type { Status } from "../../api.ts";

export const STEPS = ["model", "repository", "trial"] as const;
export type Step = (typeof STEPS)[number];

/** The step that the owner is at, if any. The trial is offered only in a browser that has seen an earlier step. */
export function useFirstRun({ person, model, repos }: Status): { step: Step | undefined; leave(): void } {
  const [hasSkippedRepo, setHasSkippedRepo] = useFlag("drover.skipped-repository");
  const [isTrialDue, setIsTrialDue] = useFlag("drover.trial-due");
  const missing = !model ? "model" : repos.length === 0 && !hasSkippedRepo ? "repository" : undefined;
  if (person.isOwner && missing && !isTrialDue) setIsTrialDue(true);
  const step = person.isOwner ? (missing ?? (isTrialDue ? "trial" : undefined)) : undefined;
  return { step, leave: () => (step === "trial" ? setIsTrialDue(false) : setHasSkippedRepo(true)) };
}

function useFlag(key: string): [boolean, (isSet: boolean) => void] {
  const [isSet, setIsSet] = useState(() => localStorage.getItem(key) !== null);
  const set = (value: boolean): void => {
    if (value) localStorage.setItem(key, "yes");
    else localStorage.removeItem(key);
    setIsSet(value);
  };
  return [isSet, set];
}
