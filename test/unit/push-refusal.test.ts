import { expect, test } from "vitest";
import { readPushRefusal } from "../../src/hosts/git/push-refusal.ts";

const RULES = "push declined due to repository rule violations";
const complaint = (said, verdict = RULES) =>
  [
    ...said.map((line) => `remote: ${line}        `),
    "To https://github.com/acme/shop.git",
    ` ! [remote rejected] 1a2b3c4 -> drover/fix-1 (${verdict})`,
    "error: failed to push some refs to 'https://github.com/acme/shop.git'",
  ].join("\n");

test.each([
  ["- Commit message must match a given regex pattern: ^(feat|fix)"],
  ["- File path is restricted"],
  ["- This branch must not contain merge commits."],
  [
    "error: File dump.sql is 120.00 MB; this exceeds GitHub's file size limit of 100.00 MB",
    "pre-receive hook declined",
  ],
  ["A rule of this company's own", "pre-receive hook declined"],
])("%j is for the Worker", (line, verdict = RULES) => {
  expect(readPushRefusal(complaint([line], verdict))).toEqual({ reason: `${line}\n${verdict}`, remedy: undefined });
});

test.each([
  ["- Commits must have verified signatures.", "commit.gpgSign"],
  ["- Committer email address must end with a matching pattern: @acme.com", "commits.author"],
  ["- Cannot create ref due to creations being restricted.", "drover/**"],
  ["- Changes must be made through a pull request.", "drover/**"],
  [
    "",
    "Workflows permission",
    "refusing to allow a GitHub App to create or update workflow `ci.yml` without `workflows` permission",
  ],
])("%j needs a person, who is told of %s", (line, remedy, verdict = RULES) => {
  expect(readPushRefusal(complaint([line], verdict)).remedy).toContain(remedy);
});

test("a secret's place is kept, though GitHub says much before it", () => {
  const said = ["- GITHUB PUSH PROTECTION", ...Array(20).fill("—".repeat(70)), "path: src/pay.js:3"];
  expect(readPushRefusal(complaint(said)).reason).toContain("path: src/pay.js:3");
});

test.each([
  complaint([], "Internal Server Error"),
  complaint([], "cannot lock ref 'refs/heads/drover/fix-1'"),
  "remote: Permission to acme/shop.git denied to drover.\nfatal: unable to access: 403",
])("%j is no rule", (text) => expect(readPushRefusal(text)).toBeUndefined());
