// One agent's transcript, with no server: it goes through JSON between requests, as it does through the store.
import { declare } from "../../src/agent/tool.ts";
import { callsIn, messagesOf } from "../../src/context/window/window.ts";
import { callModel } from "../../src/model/call.ts";
import { workspaceTools } from "../../src/roles/worker/workspace-tools.ts";

export class Conversation {
  instructions = "Be brief.";
  entries = [{ kind: "mail", text: "List the files" }];

  get request() {
    const messages = messagesOf(JSON.parse(JSON.stringify(this.entries)));
    return { instructions: this.instructions, tools: declare(workspaceTools({})), messages };
  }

  /** Stores the answer, if one comes, with a result for each of its calls. */
  async ask(model, result = "a.txt") {
    const reply = await callModel(model, this.request, 30_000, new AbortController().signal);
    if (reply.kind !== "answer") return reply;
    const results = callsIn(reply.message).map(({ id, tool }) => ({
      kind: "result",
      call: id,
      tool,
      ok: true,
      text: result,
    }));
    this.entries.push({ kind: "answer", message: reply.message }, ...results);
    if (results.length === 0) this.entries.push({ kind: "mail", text: "Go on" });
    return reply;
  }
}
