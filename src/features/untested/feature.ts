import { chores } from "../../store/chores.ts";
import { jobHandlers } from "../../work/job-handlers.ts";
import type { Feature } from "../feature.ts";
import { takingResults, untestedChore } from "./chore.ts";

export const untested: Feature = () => [chores.add(untestedChore()), jobHandlers.add(takingResults)];
