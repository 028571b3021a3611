// The texts that the owner may change while Drover runs. None of them holds a guarantee.

import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { textOfFile } from "../context/inline.ts";
import { type Home, nodeNameOf } from "../core/home.ts";
import { clip } from "../core/text.ts";
import type { PromptChange } from "../core/watching.ts";
import type { Tx } from "../store/store.ts";
import { readPrompt } from "./prompt.ts";
import { promptChangeInForce } from "./watchdog/prompt-changes.ts";

export const LONGEST_EDITABLE = 20_000;

const shipped = (...files: string[]): string => readPrompt(import.meta.dirname, ...files);

/** Each is replaced by the file of its name in the home, such as `policies/fix-a-bug.md`. */
const SHIPPED = {
  admission: shipped("triage/admission.md"),
  "prompts/router": shipped("router/router.md"),
  "prompts/worker": shipped("worker/worker.md", "worker/sandbox.md"),
  "policies/fix-a-bug": shipped("../features/guesses/policies/fix-a-bug.md"),
  "policies/prepare-for-a-meeting": shipped("../features/guesses/policies/prepare-for-a-meeting.md"),
  "policies/draft-an-answer": shipped("../features/guesses/policies/draft-an-answer.md"),
};

export type Editable = keyof typeof SHIPPED;
export const EDITABLE = Object.keys(SHIPPED) as [Editable, ...Editable[]];

/** The home's file is read each time, so that an edit needs no restart. An empty one turns a policy off. */
export async function versionInForce(
  tx: Tx,
  home: Home,
  name: Editable,
): Promise<Pick<PromptChange, "text" | "follows" | "over">> {
  const own = await shareOwnText(tx, home, name);
  const over = own === null ? "" : hash("sha256", own);
  const change = await promptChangeInForce(tx, name);
  const unamended = own || (own === "" && name.startsWith("policies/") ? "" : SHIPPED[name]);
  return { text: change?.over === over ? change.text : unamended, follows: change?.id ?? null, over };
}

export async function textInForce(tx: Tx, home: Home, name: Editable): Promise<string> {
  return (await versionInForce(tx, home, name)).text;
}

export function readOwnText(home: Home, name: Editable): string | null {
  const file = join(home.root, `${name}.md`);
  return existsSync(file) ? clip(textOfFile(readFileSync(file)).trim(), LONGEST_EDITABLE) : null;
}

/** Stores any change to this node's file, and returns what was last saved on any node. Null is a file's deletion. */
export async function shareOwnText({ db }: Tx, home: Home, name: Editable): Promise<string | null> {
  const [node, text] = [nodeNameOf(home), readOwnText(home, name)];
  const digest = text === null ? "" : hash("sha256", text);
  const rows = await db.selectFrom("ownTexts").selectAll().where("name", "=", name).orderBy("position").execute();
  if ((rows.find((row) => row.node === node)?.digest ?? "") === digest) return rows.at(-1)?.text ?? null;
  const saved = await db
    .insertInto("ownTexts")
    .values({ name, node, text, digest })
    .onConflict((conflict) => conflict.columns(["name", "node"]).doUpdateSet({ text, digest, position: sql`default` }))
    .returning("text")
    .executeTakeFirstOrThrow();
  return saved.text;
}
