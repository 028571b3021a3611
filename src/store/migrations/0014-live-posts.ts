// Posts that are rewritten as their work goes on, and reactions in place of receipts.

import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  `alter table notices add is_receipt boolean not null default false, add note_on text,
    add resolves boolean not null default false, add detours integer not null default 0`,
  `create table live_posts (notice text primary key references notices (id), post text not null, notices jsonb not null,
    works jsonb not null, notes jsonb not null, notes_shown integer not null, shown text not null, settled_at timestamptz)`,
  "create table acknowledgements (event text primary key)",
  UNSAMPLING,
];
