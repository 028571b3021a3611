import type { Feature } from "../feature.ts";

export const workHooks: Feature = () => [];
