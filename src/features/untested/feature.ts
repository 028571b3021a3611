import type { Feature } from "../feature.ts";

export const untested: Feature = () => [];
