// Each pipeline, as the Router starts it.

import { Refusal } from "../../core/errors.ts";
import type { NamedStart } from "../../roles/common/slots.ts";
import type { FeatureParts } from "../feature.ts";
import type { PipelineDefinition } from "./definitions.ts";
import { ARCHITECT, CRITIC } from "./definitions.ts";
import { PIPELINE } from "./kind.ts";
import { insertPipeline, isUnfinished } from "./state.ts";
import { beginPipeline } from "./turning.ts";

/** It is a plain task and a review, so it also serves where there is no change to review. */
const LIGHTEST = "quick";

export function startOf(definition: PipelineDefinition & { for: string }, models: FeatureParts["models"]): NamedStart {
  const { name, stages } = definition;
  const writes = stages.some((stage) => stage.writes);
  const has = (wanted: string): boolean => stages.some(({ role }) => role === wanted);
  return {
    name,
    purpose: definition.for,
    intentOf: ({ intent }) => (intent === "execute" && writes ? "B" : has(ARCHITECT) ? "A" : "C"),
    shape({ intent, skipPreview = false }) {
      if (name === LIGHTEST && intent === "think") return {};
      if (intent === "think" && writes)
        throw new Refusal("invalid", `\`${name}\` makes a change. For thinking aloud use \`design\`.`);
      const pipeline = beginPipeline(definition, skipPreview, has(CRITIC) ? describeIndependence(models) : undefined);
      return {
        kind: PIPELINE,
        category: name,
        // With no stage that writes, it can only think, whatever else the call says.
        intent: writes ? intent : "think",
        isStaged: isUnfinished(pipeline),
        instructions: "",
        onCreated: (tx, work) => insertPipeline(tx, work, pipeline),
      };
    },
  };
}

function describeIndependence(models: FeatureParts["models"]): string {
  const [architect, critic] = [models.modelOfSpecialist(ARCHITECT), models.modelOfSpecialist(CRITIC)];
  return critic && critic.provider !== architect?.provider
    ? `Its critic was ${critic.id}, from another provider.`
    : "Its critic had a fresh context but the same provider, as no other is set.";
}
