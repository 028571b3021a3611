// A Worker says how its change can be seen, and what code then takes is kept among the work's files.

import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  "create table showings (work text primary key references work (id), how jsonb not null, revision text)",
  "alter table downloads add taken jsonb",
  UNSAMPLING,
];
