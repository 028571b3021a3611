// Forgettings that are under way, and the message that an overruled request passes on.

import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  "create table forgettings (seq serial primary key, person text, work jsonb, is_late boolean not null, progress json not null)",
  `create table traces (seq serial primary key,
    forgetting integer not null references forgettings (seq) on delete cascade, traces json not null)`,
  "alter table events add passes_on text",
  `update events set passes_on = said.id from events said
    where events.key is null and events.text like 'Do what this message asks:%'
      and said.id = substring(events.reason from ' passed on (evt_[a-z0-9]+)$') and not said.tainted`,
  "create index on events (passes_on) where passes_on is not null",
  "create index on events ((sender ->> 'id'), seq)",
  UNSAMPLING,
];
