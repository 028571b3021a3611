import { Undeliverable } from "../../core/channel.ts";
import { messageOf } from "../../core/errors.ts";

/**
 * Sends the parts of one message in order. Once one has gone, a failure is no `Refusal`, which says that nothing has.
 * But an address that will never take the rest is still `Undeliverable`, so that the whole goes another way.
 */
export async function sendParts<Part>(
  parts: Part[],
  send: (part: Part, index: number) => Promise<string>,
): Promise<string[]> {
  const ids: string[] = [];
  for (const [index, part] of parts.entries()) {
    try {
      ids.push(await send(part, index));
    } catch (error) {
      if (index === 0 || error instanceof Undeliverable) throw error;
      throw new Error(`Only ${index} of ${parts.length} parts were sent. ${messageOf(error)}`, { cause: error });
    }
  }
  return ids;
}
