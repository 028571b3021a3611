import { tableWords } from "../../context/words.ts";
import { listSkills } from "../../core/skills.ts";
import { decisionKinds } from "../../decisions/kinds.ts";
import { handoutSources, reportFields, workerPrompts, workerTools } from "../../roles/common/slots.ts";
import { workHooks } from "../../work/hooks.ts";
import { routeHandlers } from "../api.ts";
import type { Feature } from "../feature.ts";
import { handoutsOf } from "./handouts.ts";
import { eraseProcedure, offerSkill, procedureField, savingSkill } from "./procedures.ts";
import { skillRoutes } from "./routes.ts";
import { skillsFor, skillTool } from "./skills.ts";
import { PROCEDURE_WORDS } from "./tables.ts";

export const skills: Feature = ({ home }) => [
  decisionKinds.add(savingSkill),
  tableWords.add(PROCEDURE_WORDS),
  workerTools.add({ tools: { skill: skillTool(home) }, ability: "read", isForWorkers: true }),
  workerPrompts.add(async (step) => listSkills("The team has skills.", await skillsFor(step, home)) || undefined),
  reportFields.add(procedureField),
  handoutSources.add(async (step, given) => handoutsOf(await skillsFor(step, home), given)),
  workHooks.add({
    onNews: async (tx, work, news) => (news === "ended" && work.state === "done" ? offerSkill(tx, work) : undefined),
    erase: eraseProcedure,
  }),
  routeHandlers.add(skillRoutes(home)),
];
