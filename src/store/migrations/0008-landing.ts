// Each change knows its target and how it stands there, and a notice names the commits that it showed as ready.

import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  `alter table changes drop neighbours, add target jsonb, add parents jsonb not null default '[]', add fit jsonb,
    add mend jsonb, add mended jsonb, add merging jsonb, add landed jsonb`,
  "alter table revisions add resolution jsonb",
  "alter table notices add works jsonb",
  `update changes set target = jsonb_build_object('branch', coalesce(work.base ->> 'branch', work.start ->> 'name'))
  from work where work.id = changes.work and work.intent = 'execute' and work.repo is not null
    and work.start ->> 'kind' in ('default', 'branch')`,
  // Work that followed other work started from its branch, and lands where the first of the chain does.
  `update changes set parents = jsonb_build_array(parent.work)
  from work, changes parent
  where work.id = changes.work and changes.target is not null and parent.work <> changes.work
    and parent.delivered ->> 'branch' = work.start ->> 'name'`,
  `with recursive chain (work, target) as (
    select work, target from changes where parents = '[]'
    union select child.work, chain.target from changes child join chain on child.parents ->> 0 = chain.work)
  update changes set target = chain.target from chain where chain.work = changes.work and parents <> '[]'`,
  `update notices set commit = changes.delivered ->> 'commit' from changes
  where changes.work = notices.work and changes.status ->> 'name' = 'delivered' and notices.seq in (
    select max(seq) from notices where kind = 'answer' and work is not null group by work)`,
  "create index on changes ((status ->> 'name'))",
  "create index on changes (work) where merging is not null",
  "create index on changes (((landed ->> 'at')::bigint)) where landed is not null",
  "create index on notices (seq) where works is not null",
  UNSAMPLING,
];
