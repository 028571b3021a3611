import type { Feature } from "../feature.ts";
import { workHooks } from "./work-hooks.ts";

export const lessons: Feature = (parts) => [...workHooks(parts)];
