import type { Config } from "../../core/config-file.ts";
import type { Home } from "../../core/home.ts";
import type { Budget } from "../../model/spending.ts";

export interface Surroundings {
  home: Home;
  budget: Budget;
  config: Pick<Config, "people" | "channels" | "timezone" | "web">;
}
