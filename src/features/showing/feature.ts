import type { Feature } from "../feature.ts";

export const showing: Feature = () => [];
