import { expect, test } from "vitest";
import { sendParts } from "../../src/channels/common/parts.ts";
import { Undeliverable } from "../../src/core/channel.ts";
import { Refusal } from "../../src/core/errors.ts";

test("a message that breaks off is in doubt, unless its address will never take the rest", async () => {
  const failureAfter = (error) =>
    sendParts(["text", "file"], async (part) => (part === "file" ? Promise.reject(error) : "1")).catch((it) => it);
  expect(await failureAfter(new Refusal("unavailable", "Too fast."))).not.toBeInstanceOf(Refusal);
  expect(await failureAfter(new Undeliverable("It may not attach files."))).toBeInstanceOf(Undeliverable);
});
