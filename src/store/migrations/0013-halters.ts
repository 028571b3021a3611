// Who paused, resumed or stopped work.

import { UNSAMPLING } from "./sampling.ts";

export const statements = ["alter table halts add column person text", UNSAMPLING];
