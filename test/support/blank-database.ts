// `initdb` takes the embedded database seconds, and always makes the same files. Tests that are not about it copy them.
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const ROOT = join(import.meta.dirname, "../..");
const LIBRARY = join(ROOT, "node_modules/@electric-sql/pglite");
const { version } = JSON.parse(readFileSync(join(LIBRARY, "package.json"), "utf8"));
const BLANK = join(ROOT, `.tools/blank-database-${version}`);

/** A program in `folder` that runs `main`, whose new embedded databases begin as copies. They are still migrated. */
export async function withoutInitdb(main, folder) {
  if (!existsSync(BLANK)) await makeBlank();
  const program = join(mkdtempSync(join(folder, "program-")), "main.mjs");
  writeFileSync(
    program,
    `import { cpSync, existsSync } from "node:fs";
import { PGlite } from "${pathToFileURL(join(LIBRARY, "dist/index.js"))}";

const create = PGlite.create;
PGlite.create = (folder, ...more) => {
  if (!existsSync(folder)) cpSync(${JSON.stringify(BLANK)}, folder, { recursive: true });
  return create.call(PGlite, folder, ...more);
};
await import("${pathToFileURL(main)}");
`,
  );
  return program;
}

async function makeBlank() {
  const { PGlite } = await import("@electric-sql/pglite");
  const draft = mkdtempSync(`${BLANK}-`);
  await (await PGlite.create(draft)).close();
  try {
    renameSync(draft, BLANK);
  } catch (error) {
    // Another test file may have been quicker.
    if (!existsSync(BLANK)) throw error;
    rmSync(draft, { recursive: true });
  }
}
