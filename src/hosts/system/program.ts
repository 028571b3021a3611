// Programs that Drover runs outside the sandbox.
import { Refusal } from "../../core/errors.ts";
import { clip, printable } from "../../core/text.ts";
import { type Execution, execute } from "../launcher/execute.ts";
import { Launcher } from "../launcher/launcher.ts";

const DEFAULT_TIMEOUT_SECONDS = 30 * 60;

export type ProgramOptions = Partial<Omit<Execution, "program" | "args">>;

export class ProgramFailure extends Refusal {
  /** In full. The message has only its beginning. */
  readonly complaint: string;

  constructor(program: string, complaint: string) {
    super("conflict", `${program} failed: ${clip(complaint, 1000)}`);
    this.complaint = complaint;
  }
}

let launcher: Launcher | undefined;

/** For a process as large as the server. */
export function runProgramsByLauncher(): void {
  launcher ??= new Launcher();
}

/** Returns its output, or refuses with its complaint. */
export async function runProgram(program: string, args: string[], options: ProgramOptions = {}): Promise<string> {
  const { env = { ...process.env }, input = "", timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, alsoFine = [] } = options;
  const execution = { program, args, env, input, timeoutSeconds, alsoFine };
  const outcome = await (launcher?.execute(execution) ?? execute(execution));
  if ("output" in outcome) return outcome.output;
  throw new ProgramFailure(program, printable(outcome.complaint).replace(/(?<=:\/\/)[^/\s]*@/g, ""));
}

/** For questions that a program answers by failing. */
export function orNothing<Answer>(answer: Promise<Answer>): Promise<Answer | undefined> {
  return answer.catch(() => undefined);
}

export function splitAtNul(listing: string): string[] {
  return listing.split("\0").filter(Boolean);
}
