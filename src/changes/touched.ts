import type { Work } from "../core/work.ts";
import { canDeliver } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { setTouched } from "./writer.ts";

const MOST_FILES = 500;

export async function noteChanged(tx: Tx, work: Work, files: string[]): Promise<void> {
  const { touched } = work.change;
  const fresh = files.filter((file) => !touched.includes(file));
  if (canDeliver(work) && fresh.length > 0 && touched.length < MOST_FILES)
    await setTouched(tx, work, [...touched, ...fresh].slice(0, MOST_FILES));
}
