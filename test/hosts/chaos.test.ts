import { join } from "node:path";
import { execa } from "execa";
import { expect, inject, test } from "vitest";
import { SERVER_FLAGS } from "../support/drover.ts";
import { ISOLATED } from "../support/namespaces.ts";

const RUN = join(import.meta.dirname, "../support/chaos-run.ts");
const SIZE = ["--faults=10", "--messages=120", "--tasks=6", "--changes=6", "--longest=4000"];

test("three nodes and two devices, struck by every kind of fault, lose and double nothing", async () => {
  const { programs, env } = inject("backend");
  const [program, ...words] = [...ISOLATED, process.execPath, ...SERVER_FLAGS, RUN, ...SIZE];
  const { stdout } = await execa(program, words, { env: { ...env, PATH: `${programs}:${process.env.PATH}` } });
  const { faults, ...totals } = JSON.parse(stdout);
  expect([Object.keys(faults).length, totals]).toMatchObject([10, { messages: 131, pullRequests: 6, landed: 5 }]);
}, 480_000);
