import type { Feature } from "../feature.ts";
import { workHooks } from "./work-hooks.ts";

export const pipelines: Feature = (parts) => [...workHooks(parts)];
