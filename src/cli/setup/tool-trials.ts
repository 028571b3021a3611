// What `drover doctor` finds out about tool servers.

import { type GrantSource, IN_THE_DATABASE } from "../../channels/accounts/grants.ts";
import type { Toolbox } from "../../channels/tools/toolbox.ts";
import { Refusal } from "../../core/errors.ts";
import { count } from "../../core/text.ts";
import type { Client } from "../common/client.ts";

/** A running server holds the sign-ins, so it is asked, unless it started before the tool server was named. */
export async function tryTools(name: string, toolbox: Toolbox, grants: GrantSource, running?: Client): Promise<string> {
  if (running && toolbox.logins.has(name)) {
    const { items } = await running.api("GET /tool-servers");
    if (items.some((each) => each.name === name)) {
      const { state, text } = await running.api("GET /tool-servers/:name", { params: { name } });
      if (state === "ready") return text;
      throw new Refusal("unavailable", text);
    }
  }
  try {
    return `${count(await toolbox.trial(name, grants), "tool")}.`;
  } catch (error) {
    if (error === IN_THE_DATABASE) return "It has a sign-in, which only the running server can renew and try.";
    throw error;
  }
}
