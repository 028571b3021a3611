import type { Feature } from "../feature.ts";
import { workHooks } from "./work-hooks.ts";

export const skills: Feature = (parts) => [...workHooks(parts)];
