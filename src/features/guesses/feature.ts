import type { Feature } from "../feature.ts";
import { workHooks } from "./work-hooks.ts";

export const guesses: Feature = (parts) => [...workHooks(parts)];
