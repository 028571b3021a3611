// How far each person has got with reading a change.

import { UNSAMPLING } from "./sampling.ts";

export const statements = [
  `create table looks (work text not null references work (id), person text not null, commit text, earlier text,
    viewed jsonb not null, primary key (work, person))`,
  UNSAMPLING,
];
