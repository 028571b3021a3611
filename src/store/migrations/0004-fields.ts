// Fields for two things that only the wording told.

import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  "alter table events add is_triaged boolean",
  "update events set is_triaged = true where reason like 'triage:%'",
  "alter table revisions add is_cut boolean not null default false",
  "update revisions set is_cut = true where diff <> '' and (diff not like 'diff --git %' or diff like '%…')",
  UNSAMPLING,
];
