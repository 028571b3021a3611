// Work may follow several items and belong to a plan, and the work of one message speaks as a group.

import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  `alter table work alter "after" type jsonb using case when "after" is null then '[]' else jsonb_build_array("after") end,
    alter "after" set not null,
    add plan text, add owes_briefing boolean not null default false, add untold_since timestamptz`,
  `update work set owes_briefing = true where base is null and repo is not null and state in ('queued', 'waiting')
    and not exists (select from notices where notices.work = work."group" and kind = 'acceptance')`,
  // A request that spanned repositories had one go. Each of its changes is now offered by itself.
  `update work set untold_since = now() where waiting_on = 'go' and "group" in (select "group" from work where id <> "group")`,
  `update work set base = work.base || jsonb_build_object('stack', jsonb_build_object(
      'foundation', work.base ->> 'commit', 'under', jsonb_build_object(parent.work, parent.delivered ->> 'commit')))
    from changes child join changes parent on parent.work = child.parents ->> 0
    where child.work = work.id and work.base is not null`,
  `update notices set works = (select jsonb_agg(id) from work where "group" = notices.work) where commit like '%+%'`,
  "alter table changes add libraries jsonb not null default '[]', add links jsonb not null default '[]'",
  "alter table reports add joins text",
  "create table plans (work text primary key references work (id), state json not null)",
  "create index on work (plan) where plan is not null",
  "create index on work (seq) where owes_briefing",
  "create index on work (seq) where untold_since is not null",
  "create index on reports (joins) where joins is not null",
  "create index on changes (work) where parents <> '[]'",
  "create index on changes (work) where libraries <> '[]'",
  UNSAMPLING,
];
