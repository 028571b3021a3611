import type { Config, ConfigFile } from "../core/config-file.ts";
import type { Home } from "../core/home.ts";
import type { Addition } from "../core/slots.ts";
import type { Models } from "../model/models.ts";
import type { Budget } from "../model/spending.ts";
import type { Team } from "../roles/team/team.ts";

export interface FeatureParts {
  home: Home;
  file: ConfigFile;
  config: Config;
  budget: Budget;
  team: Team;
  models: Pick<Models, "modelOfSpecialist">;
}

/** All that a feature adds to Drover. No feature imports another, and nothing below `features/` imports any. */
export type Feature = (parts: FeatureParts) => Addition[];
