// The texts that the owner may change while Drover runs. None of them holds a guarantee.

import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { textOfFile } from "../../context/window/inline.ts";
import { Refusal } from "../../core/errors.ts";
import { type Home, nodeNameOf } from "../../core/home.ts";
import { slot } from "../../core/slots.ts";
import { clip } from "../../core/text.ts";
import type { PromptChange } from "../../core/watching.ts";
import type { Tx } from "../../store/store.ts";
import { readPrompt } from "./prompt.ts";

export const LONGEST_EDITABLE = 20_000;

const shipped = (...files: string[]): string => readPrompt(join(import.meta.dirname, ".."), ...files);

/** The file of its name in the home replaces it, such as `prompts/router.md`. */
export interface EditableText {
  name: string;
  shipped: string;
  /** An empty file turns it off. Otherwise that counts as no file. */
  mayBeEmpty?: boolean;
}

const BUILT_IN: EditableText[] = [
  { name: "admission", shipped: shipped("triage/admission.md") },
  { name: "prompts/router", shipped: shipped("router/router.md") },
  { name: "prompts/worker", shipped: shipped("worker/worker.md", "worker/sandbox.md") },
];

export const editableTexts = slot<EditableText>();

function allTexts(holder: Pick<Tx, "registry">): EditableText[] {
  return [...BUILT_IN, ...editableTexts.in(holder)];
}

export function editableNames(holder: Pick<Tx, "registry">): string[] {
  return allTexts(holder).map(({ name }) => name);
}

/** The home's file is read each time, so that an edit needs no restart. */
export async function versionInForce(
  tx: Tx,
  home: Home,
  name: string,
): Promise<Pick<PromptChange, "text" | "follows" | "over">> {
  const editable = allTexts(tx).find((each) => each.name === name);
  if (!editable) throw new Refusal("not_found", `There is no text named ${name}.`);
  const own = await shareOwnText(tx, home, name);
  const over = own === null ? "" : hash("sha256", own);
  const change = await promptChangeInForce(tx, name);
  const unamended = own || (own === "" && editable.mayBeEmpty ? "" : editable.shipped);
  return { text: change?.over === over ? change.text : unamended, follows: change?.id ?? null, over };
}

export async function textInForce(tx: Tx, home: Home, name: string): Promise<string> {
  return (await versionInForce(tx, home, name)).text;
}

export function promptChangeInForce({ db }: Tx, name: string): Promise<PromptChange | undefined> {
  const applied = db.selectFrom("amendments").selectAll().where("name", "=", name).where("state", "=", "applied");
  return applied.orderBy("seq", "desc").limit(1).executeTakeFirst();
}

export function readOwnText(home: Home, name: string): string | null {
  const file = join(home.root, `${name}.md`);
  return existsSync(file) ? clip(textOfFile(readFileSync(file)).trim(), LONGEST_EDITABLE) : null;
}

/** Stores any change to this node's file, and returns what was last saved on any node. Null is a file's deletion. */
export async function shareOwnText({ db }: Tx, home: Home, name: string): Promise<string | null> {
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
