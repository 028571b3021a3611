// The kinds that Drover has with no feature at all.

import type { Addition } from "./core/slots.ts";
import type { FeatureParts } from "./features/feature.ts";

export function builtIn(_: FeatureParts): Addition[] {
  return [];
}
