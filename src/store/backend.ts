import type { Dialect } from "kysely";
import type { ConstructorOptions } from "pg-boss";

/** What differs between the embedded database and a server. */
export interface Backend {
  dialect: Dialect;
  bossOptions: ConstructorOptions;
  vacuumsItself: boolean;
}
