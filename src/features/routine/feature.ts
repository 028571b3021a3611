import type { Feature } from "../feature.ts";

export const routine: Feature = () => [];
