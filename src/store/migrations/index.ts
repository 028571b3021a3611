import { type Kysely, sql } from "kysely";
import * as schema from "./0001-schema.ts";
import * as plainNames from "./0002-plain-names.ts";
import * as lifeCycles from "./0003-life-cycles.ts";
import * as fields from "./0004-fields.ts";
import * as offers from "./0005-offers.ts";
import * as pictures from "./0006-pictures.ts";
import * as forgettings from "./0007-forgettings.ts";
import * as landing from "./0008-landing.ts";
import * as plans from "./0009-plans.ts";
import * as showings from "./0010-showings.ts";
import * as reviews from "./0011-reviews.ts";
import * as managing from "./0012-managing.ts";
import * as halters from "./0013-halters.ts";
import * as livePosts from "./0014-live-posts.ts";
import * as colleagues from "./0015-colleagues.ts";

function running({ statements }: { statements: string[] }): { up(db: Kysely<unknown>): Promise<void> } {
  return {
    async up(db) {
      for (const statement of statements) await sql.raw(statement).execute(db);
    },
  };
}

/** One sequence for all tables, a feature's too, so that any Drover can open any database. */
export const MIGRATIONS = {
  "0001-schema": running(schema),
  "0002-plain-names": running(plainNames),
  "0003-life-cycles": running(lifeCycles),
  "0004-fields": running(fields),
  "0005-offers": running(offers),
  "0006-pictures": running(pictures),
  "0007-forgettings": running(forgettings),
  "0008-landing": running(landing),
  "0009-plans": running(plans),
  "0010-showings": running(showings),
  "0011-reviews": running(reviews),
  "0012-managing": running(managing),
  "0013-halters": running(halters),
  "0014-live-posts": running(livePosts),
  "0015-colleagues": running(colleagues),
};
