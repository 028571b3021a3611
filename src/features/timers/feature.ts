import type { Feature } from "../feature.ts";
import { workHooks } from "./work-hooks.ts";

export const timers: Feature = (parts) => [...workHooks(parts)];
