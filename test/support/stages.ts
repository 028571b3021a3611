import { done, report, together, write } from "./scripted-model.ts";

export const STAKES = { decided: "One importer or two.", alternative: "Leave it.", risk: "Old files." };
export const briefing = (more) => report("done", "Goal: the briefing.", { stakes: STAKES, ...more });

export const stageIn = ({ text }) => [...text.matchAll(/The stage that begins now: (\w+)/g)].at(-1)?.[1].toLowerCase();

const USUAL = {
  homework: briefing(),
  architect: report("done", "Split it in two.", { stakes: STAKES }),
  developer: together(write("made.txt"), done()),
};

/** A pipeline's Worker, from an answer, a function or a list of steps for each stage. Any other stage passes. */
export const byStage =
  (stages = {}) =>
  (request) => {
    const stage = stageIn(request);
    // It has nothing to add when it hears that its change is unproven.
    if (request.results.at(-1)?.includes("Unproven:")) return done();
    const script = stages[stage] ?? USUAL[stage] ?? report("done", `The ${stage} found nothing.`);
    const step = Array.isArray(script) ? script[request.step] : script;
    return typeof step === "function" ? step(request) : step;
  };
