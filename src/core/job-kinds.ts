// A kind of job is one value. The types of tasks and findings, and the shapes that a daemon accepts, derive from it.

import { z } from "zod";

type Shape = z.ZodRawShape;
export type FindingShapes = Record<string, Shape>;

/** An object of this shape, with its name as `kind`. */
type Tagged<Name extends string, Fields extends Shape> = z.output<ReturnType<typeof tagged<Name, Fields>>>;
type AnyOf<Findings extends FindingShapes> = {
  [Name in keyof Findings & string]: Tagged<Name, Findings[Name]>;
}[keyof Findings & string];

export interface ResultWith<Found> {
  ok: boolean;
  text: string;
  finding?: Found;
}

export interface JobSpec<Name extends string, Input extends Shape, Findings extends FindingShapes> {
  name: Name;
  input: Input;
  /** What it can find, by name. A kind whose result is only text has none. */
  findings: Findings;
  /** Whether running it twice is the same as running it once. Only then is it run again after a crash. */
  isRepeatable: boolean;
  /** A few words, for the model and for the work's page. */
  describe(task: Tagged<Name, Input>): string;
}

export interface JobKind<Task = { kind: string }, Found = unknown, Context = never> {
  name: string;
  input: Shape;
  findings: FindingShapes;
  isRepeatable: boolean;
  describe(task: Task): string;
  /** A `Refusal` is the job's failure. */
  perform(task: Task, context: Context): Promise<ResultWith<Found>>;
}

/**
 * `does` is a call of its own so that the compiler knows a kind's type before it reads the code, which may then use the
 * types of all tasks and findings.
 */
export interface Unfinished<Name extends string, Input extends Shape, Findings extends FindingShapes, Context, More> {
  does(
    perform: (task: Tagged<Name, Input>, context: Context) => Promise<ResultWith<AnyOf<Findings>>>,
  ): JobKind<Tagged<Name, Input>, AnyOf<Findings>, Context> & More;
}

export function kindNamed<Kind extends { name: string }>(kinds: readonly Kind[], name: string): Kind {
  const kind = kinds.find((each) => each.name === name);
  if (!kind) throw new Error(`There is no kind of job called ${name}`);
  return kind;
}

export function tagged<Name extends string, Fields extends Shape>(name: Name, fields: Fields) {
  return z.object({ kind: z.literal(name), ...fields });
}

export function said(text: string): ResultWith<never> {
  return { ok: true, text };
}

export function found<Found extends { kind: string }>(finding: Found, text = ""): ResultWith<Found> {
  return { ok: true, text, finding };
}
