// The specialists: those that are shipped, with the user's own laid over them.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseDocument } from "yaml";
import { z } from "zod";
import { textOfFile } from "../../context/window/inline.ts";
import { listOf, section, text } from "../../core/config-values.ts";
import { Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import type { Specialist, SpecialistModel } from "../../core/specialists.ts";
import { ABILITIES } from "../../core/specialists.ts";
import { splitFrontMatter } from "../../core/text.ts";
import { AS_TYPED } from "../../core/yaml-file.ts";
import { LONGEST_EDITABLE } from "../common/editable.ts";

const frontMatter = section({
  tools: listOf(
    text
      .transform((typed) => typed.toLowerCase())
      .pipe(z.enum(ABILITIES, `must each be one of ${ABILITIES.join(", ")}`)),
  ),
  model: text.optional(),
  agent: text.optional(),
  unlike: text.optional(),
});

export type Team = Map<string, Specialist>;

export function loadTeam(home: Home): Team {
  const files = [join(import.meta.dirname, "specialists"), home.roles].flatMap((folder) =>
    existsSync(folder)
      ? readdirSync(folder)
          .filter((file) => /^[^.].*\.md$/i.test(file))
          .map((file) => join(folder, file))
      : [],
  );
  const specialists = new Map<string, Specialist>();
  for (const file of files) {
    const name = basename(file).slice(0, -3).toLowerCase();
    specialists.set(name, readSpecialist(name, file, specialists.get(name)));
  }
  return specialists;
}

/** What a file leaves out comes from the shipped role of its name, so that one line can change a model. */
function readSpecialist(name: string, file: string, shipped: Specialist | undefined): Specialist {
  const fault = (problem: string): Refusal => new Refusal("invalid", `${file}: ${problem}`);
  const { head, body } = splitFrontMatter(textOfFile(readFileSync(file)).replaceAll("\u00A0", " "));
  const document = parseDocument(head, { ...AS_TYPED, prettyErrors: false });
  const [syntaxError] = document.errors;
  if (syntaxError) throw fault(`${syntaxError.message}. Fix the YAML between its two --- lines.`);
  const { data, error } = frontMatter.safeParse(document.toJS() ?? {});
  if (!data) throw fault(`${error.issues[0]?.path[0]?.toString() ?? "its head"} ${error.issues[0]?.message}.`);
  const prompt = body.trim() || shipped?.prompt;
  const tools = data.tools.length > 0 ? data.tools : shipped?.tools;
  if (!prompt || !tools)
    throw fault(
      "A role starts with a line ---, then such as `tools: [read, shell]`, another ---, and then its prompt.",
    );
  if (prompt.length > LONGEST_EDITABLE) throw fault("Its prompt is over 20,000 characters. Shorten it.");
  return {
    name,
    prompt,
    tools,
    model: data.model,
    agent: data.agent,
    unlike: data.unlike?.toLowerCase() ?? shipped?.unlike,
  };
}

export function modelsOf(team: Team): Record<string, SpecialistModel> {
  return Object.fromEntries([...team.values()].map(({ name, model, unlike }) => [name, { model, unlike }]));
}
