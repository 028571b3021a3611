import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  "alter table deeds rename to actions",
  "alter table actions rename deed to action",
  `update decisions set subject = subject - 'deed' || jsonb_build_object('action', subject -> 'deed')
    where subject ->> 'kind' = 'deed'`,
  'alter table work rename lead to "group"',
  "alter table notices add topic text",
  "create index on notices (topic, at) where topic is not null",
  UNSAMPLING,
];
