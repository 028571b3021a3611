import type { Feature } from "../feature.ts";
import { workHooks } from "./work-hooks.ts";

export const governance: Feature = (parts) => [...workHooks(parts)];
