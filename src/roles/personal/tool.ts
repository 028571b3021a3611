// Tools on a person's own email and calendar, which the Router and Workers both have.
import type { z } from "zod";
import type { Audience, Origin } from "../../core/authority.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Tx } from "../../store/store.ts";

/** For whom a call is made. */
export interface Asker {
  tx: Tx;
  origin: Origin;
  /** Who may come to read its result. */
  reader: Audience;
  work: WorkId | null;
  /** The result holds an outsider's text. */
  taint(): Promise<void>;
}

export interface PersonalTool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  /** It puts an action to the person. */
  proposes?: boolean;
  run(input: z.output<Input>, asker: Asker): Promise<string>;
}

export type PersonalTools = Record<string, PersonalTool>;

export function personalTool<Input extends z.ZodObject>(definition: PersonalTool<Input>): PersonalTool<Input> {
  return definition;
}
