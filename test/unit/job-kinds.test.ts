import { expect, test } from "vitest";
import { z } from "zod";
import { BUILT_IN } from "../../src/built-in.ts";
import { ERRANDS } from "../../src/channels/errand-queue.ts";
import { Registry } from "../../src/core/slots.ts";
import { HOST_JOBS, hostFinding, hostTask } from "../../src/hosts/kinds/all.ts";
import { canFind, describeTask, isRepeatable } from "../../src/jobs/kinds.ts";
import { toolsFor } from "../../src/roles/worker/worker-tool.ts";
import { workspaceTools } from "../../src/roles/worker/workspace-tools.ts";

const tx = { registry: new Registry() };
tx.registry.register(BUILT_IN);
const commit = "a".repeat(40);

test.each([
  ["host's jobs", HOST_JOBS],
  ["errands", ERRANDS],
])("no two %s have the same name", (_, kinds) => {
  expect(new Set(kinds.map(({ name }) => name)).size).toBe(kinds.length);
});

test.each([
  [{ kind: "command", command: "npm\ntest" }, "bash: npm test", false],
  [{ kind: "edit", path: "a.ts" }, "edit a.ts", false],
  [{ kind: "agent" }, "agent", false],
  [{ kind: "read", path: "a.ts" }, "read a.ts", true],
  [{ kind: "errand", errand: { kind: "read" } }, "read", true],
  [{ kind: "errand", errand: { kind: "use-tool", use: { tool: "deploy" } } }, "deploy", false],
  [{ kind: "subagent", task: "Look around" }, "subagent: Look around", false],
])("%j is described as %j, and repeatable: %s", (task, description, repeats) => {
  expect([describeTask(tx, task), isRepeatable(tx, task)]).toEqual([description, repeats]);
});

test("a device is not sent what is only stored with a job", () => {
  const task = { kind: "hash-files", paths: ["a.ts"] };
  expect(z.encode(hostTask, { ...task, note: { answer: 2 } })).toEqual(task);
});

test("a device takes no task of an unknown kind or the wrong shape", () => {
  const tasks = [{ kind: "deliver", commit }, { kind: "deliver", commit: "--force" }, { kind: "web-fetch" }];
  expect(tasks.map((task) => hostTask.safeParse(task).success)).toEqual([true, false, false]);
});

test("a device may report no download outside its folder, and no errand's finding", () => {
  const submission = { commit, files: [], stat: "", diff: "", isCut: false, checks: [], findings: [] };
  const submitted = { kind: "submitted", submission, ownFiles: [], downloads: [] };
  const findings = [
    submitted,
    { ...submitted, downloads: [{ path: "a/b", content: "" }] },
    { ...submitted, downloads: [{ path: "a/../../b", content: "" }] },
    { kind: "failures", commit, failures: [] },
  ];
  expect(findings.map((finding) => hostFinding.safeParse(finding).success)).toEqual([true, true, false, false]);
});

test("a job has only the findings that its kind declares", () => {
  const kinds = ["overtaken", "prepared", "constructor"];
  expect(kinds.map((kind) => canFind(tx, { kind: "deliver" }, { kind }))).toEqual([true, false, false]);
});

test.each([
  [["read"], ["read", "show", "recall", "open_attachment"]],
  [
    ["edit", "shell"],
    ["bash", "write", "edit", "job"],
  ],
  [["delegate"], ["job"]],
  [[], []],
])("a specialist that may %j gets %j of the workspace's tools", (abilities, names) => {
  expect(Object.keys(toolsFor(abilities, workspaceTools({})))).toEqual(names);
});
