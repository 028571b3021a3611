import type { ObjectKind } from "../../context/objects/described.ts";
import { lines } from "../../core/text.ts";
import { describeTiming } from "./timing.ts";

export const TIMER_OBJECT: ObjectKind<"tmr"> = {
  prefix: "tmr",
  async describe({ db }, id) {
    const timer = await db.selectFrom("timers").selectAll().where("id", "=", id).executeTakeFirst();
    if (!timer) return undefined;
    const { origin, at } = timer;
    const text = lines(timer.text, describeTiming(timer));
    return {
      kind: "timer",
      title: "set",
      text,
      at,
      links: async () => [origin.event],
      audience: origin.audience,
      from: origin,
      tainted: false,
    };
  },
};
