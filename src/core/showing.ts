// How a change can be seen. Its Worker says it, and code does it.

import { z } from "zod";

export const SIDES = ["before", "after"] as const;
export type Side = (typeof SIDES)[number];

export const MOST_PICTURES = 6;
export const PICTURE_BYTES = 2_000_000;
export const TRY_MINUTES = 30;

/** How many arguments each takes. None runs a script or leaves the server, so a picture shows only what that served. */
const STEPS = new Map(
  Object.entries({ goto: 1, click: 1, fill: 2, select: 2, hover: 1, press: 1, wait: 1, resize: 2, screenshot: 1 }),
);
const SNAPSHOT_REF = /^(f\d+)?e\d+$/;

const step = z.array(z.string().max(500)).superRefine(([verb = "", ...words], context) => {
  const [wanted, [first = ""]] = [STEPS.get(verb), words];
  if (wanted === undefined) context.addIssue(`must start with one of ${[...STEPS.keys()].join(", ")}`);
  else if (words.length !== wanted) context.addIssue(`must have ${wanted + 1} items for \`${verb}\``);
  else if (verb === "goto" && !/^\/(?![/\\])[!-~]*$/.test(first))
    context.addIssue("must go to a path on the server, such as /cart, with anything unusual percent-encoded");
  else if (SNAPSHOT_REF.test(first)) context.addIssue("needs a selector, since a ref lasts only for one snapshot");
});

export const showing = z
  .object({
    command: z.string().trim().min(1).max(2000),
    port: z.int().min(1024).max(65_535).optional().describe("If the command is a server"),
    steps: z
      .array(step)
      .max(30)
      .optional()
      .describe(
        'For a server: ["goto","/path"], ["click"|"hover"|"wait",selector], ["fill"|"select",selector,text], ["press",key], ["resize",w,h], ["screenshot",caption]',
      ),
  })
  .refine(({ port, steps = [] }) => port !== undefined || steps.length === 0, "needs the `port` that its steps go to")
  .refine((each) => captionsOf(each).length <= MOST_PICTURES, `may take at most ${MOST_PICTURES} screenshots`);

export interface Showing {
  command: string;
  port?: number;
  steps?: string[][];
}

/** What code has taken of a commit or its base. The two sides of a pair have the same `number`. */
export const taken = z.object({ commit: z.string(), side: z.enum(SIDES), number: z.int() });
export type Taken = z.output<typeof taken>;

/** They start on a page, and end with a picture. */
export function stepsOf({ steps = [] }: Showing): string[][] {
  const whole = steps[0]?.[0] === "goto" ? steps : [["goto", "/"], ...steps];
  return whole.some(([verb]) => verb === "screenshot") ? whole : [...whole, ["screenshot", "The page"]];
}

export function firstPathOf(how: Showing): string {
  return how.steps?.find(([verb]) => verb === "goto")?.[1] ?? "/";
}

/** One for each thing that is taken. */
export function captionsOf(how: Showing): string[] {
  if (how.port === undefined) return [how.command];
  return stepsOf(how).flatMap(([verb, caption = ""]) => (verb === "screenshot" ? caption : []));
}
