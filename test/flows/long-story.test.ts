import { expect, inject, test } from "vitest";
import { STAND_INS } from "../support/providers/index.ts";
import { SHORT, tellStory } from "../support/providers/story.ts";

test.each(STAND_INS)(
  "%s refuses no request of a long task, and drops no reasoning",
  async (provider) => {
    const story = await tellStory(inject("backend"), provider, SHORT);
    expect(story.refusals).toEqual([]);
    expect(story.droppedBlocks).toBe(0);

    // Sending no reasoning at all would pass the above. It may be left out only where the window has changed.
    const followed = story.steps.filter(
      ({ name }, index) => name === provider && story.steps[index + 1]?.name === name,
    );
    const replayed = followed.filter((step) =>
      JSON.stringify(story.steps[story.steps.indexOf(step) + 1].request.body).includes(step.reasoning),
    );
    expect(replayed.length / followed.length).toBeGreaterThan(0.7);
  },
  400_000,
);
