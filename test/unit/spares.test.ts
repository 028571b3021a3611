import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Template } from "../../src/hosts/templates/template.ts";
import { temporaryFolder } from "../support/temporary.ts";

const ROOMY = { hasPlentyFor: () => true, take: (_size, _signal, copy) => copy() };

test("copies that were made on a guess give their room back", async () => {
  const folder = temporaryFolder();
  mkdirSync(join(folder, "tpl_a/files"), { recursive: true });
  const template = new Template(join(folder, "tpl_a"), { sharing: "layered", checkoutMs: 1000 });
  const spares = () => readdirSync(folder).filter((name) => name.startsWith("spr_")).length;

  await template.keepSpares(9, ROOMY);
  // It decides before any copy has shown how fast it is.
  await template.dropSpares("guessed");
  await expect.poll(spares).toBe(1);
  await template.dropSpares("all");
  expect(readdirSync(folder)).toEqual(["tpl_a"]);
});
