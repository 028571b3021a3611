// Images that Workers read, and files that they show.

import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  `create table pictures (seq serial primary key, at timestamptz not null default now(),
    id text not null unique, work text not null references work (id), content bytea not null)`,
  "create index on pictures (work)",
  "alter table downloads add caption text",
  UNSAMPLING,
];
