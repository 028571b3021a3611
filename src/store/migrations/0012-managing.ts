// When work was paused, resumed and stopped, and what the console has changed about the people in the settings.

import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  `create table halts (
    seq serial primary key, at timestamptz not null default now(),
    work text not null references work (id), kind text not null)`,
  "create index on halts (work)",
  "insert into halts (at, work, kind) select ended_at, id, 'stopped' from work where state = 'stopped' and ended_at is not null order by seq",
  "create table members (person text primary key, standing text, timezone text)",
  UNSAMPLING,
];
