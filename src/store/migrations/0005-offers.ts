// A decision and each of its notices name the commit on offer, and a revision has findings.

import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  "alter table revisions add findings jsonb not null default '[]'",
  "alter table decisions add commit text",
  "alter table notices add commit text",
  "update decisions set commit = subject ->> 'commit'",
  `update decisions set commit = (
    select string_agg(changes.status -> 'revision' ->> 'commit', '+' order by work.seq)
    from work join changes on changes.work = work.id
    where work.group = decisions.work and changes.status ->> 'name' = 'checked' and work.waiting_on = 'go')
  where commit is null and state = 'open' and subject ->> 'kind' = 'delivery'`,
  // Which commit an outdated notice showed was not kept.
  `update notices set commit = case when notices.seq <= decisions.outdated_up_to then 'earlier' else decisions.commit end
  from decisions where notices.decision = decisions.id and notices.kind = 'decision'`,
  "alter table decisions drop outdated_up_to",
  UNSAMPLING,
];
