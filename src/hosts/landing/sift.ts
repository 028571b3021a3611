// Finds the changes that pass together, by halving. It knows neither git nor checks.

/** A tree is `in-doubt` if it fails, as the target does, in a way that may hide a new failure. */
export type Result = "passes" | "fails" | "in-doubt";

export interface Trials<Member, Step extends { member: Member }> {
  /** Lays them on top of each other, and leaves out those that do not fit. */
  stack(members: Member[]): Promise<Step[]>;
  /** One run. It may give an earlier answer. */
  probe(step: Step): Promise<Result>;
  /** Of a step whose probe has failed: runs it again, until a broken test can be told from a flaky one. */
  confirm(step: Step): Promise<Result>;
  acceptsDoubt(member: Member): boolean;
}

export interface Sifted<Member, Step> {
  /** The last of them has passed. */
  steps: Step[];
  rejected: Map<Member, Exclude<Result, "passes">>;
}

export async function sift<Member, Step extends { member: Member }>(
  members: Member[],
  { stack, probe, confirm, acceptsDoubt }: Trials<Member, Step>,
): Promise<Sifted<Member, Step>> {
  const rejected: Sifted<Member, Step>["rejected"] = new Map();
  const stackWithout = (left?: Member): Promise<Step[]> =>
    stack(members.filter((each) => each !== left && !rejected.has(each)));
  const holds = (result: Result, steps: Step[]): boolean =>
    result === "passes" || (result === "in-doubt" && steps.every(({ member }) => acceptsDoubt(member)));

  // So many steps from the start are known to pass.
  let good = 0;
  for (;;) {
    const steps = await stackWithout();
    const last = steps.at(-1);
    if (!last || steps.length === good) return { steps, rejected };
    const whole = await probe(last);
    if (holds(whole, steps)) return { steps, rejected };
    if (whole === "in-doubt" && good === 0) {
      // None of them makes the target green, so halving would show nothing.
      for (const { member } of steps) if (!acceptsDoubt(member)) rejected.set(member, whole);
      continue;
    }

    const bad = await firstFailing(good, steps.length, async (count) =>
      holds(await probe(steps[count - 1] as Step), steps.slice(0, count)),
    );
    const suspect = steps[bad - 1] as Step;
    // It is most likely guilty, so the others are checked without it meanwhile.
    const others = stackWithout(suspect.member).then((rest) =>
      rest.length >= bad ? probe(rest.at(-1) as Step) : undefined,
    );
    const [result] = await Promise.all([confirm(suspect), others]);
    good = holds(result, steps.slice(0, bad)) ? bad : bad - 1;
    if (good < bad && result !== "passes") rejected.set(suspect.member, result);
  }
}

/** The least count above `good` that does not pass, given that `bad` does not. */
export async function firstFailing(
  good: number,
  bad: number,
  passes: (count: number) => Promise<boolean>,
): Promise<number> {
  if (bad - good <= 1) return bad;
  const middle = Math.floor((good + bad) / 2);
  return (await passes(middle)) ? firstFailing(middle, bad, passes) : firstFailing(good, middle, passes);
}
