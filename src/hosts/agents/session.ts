// Another coding agent in a sandbox, over the Agent Client Protocol. It lives as long as the sandbox does.

import {
  type ClientConnection,
  client,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type SessionUpdate,
  type ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import type { AgentProgram } from "../../core/coding-agents.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { clip, lines, oneLine } from "../../core/text.ts";
import { VERSION } from "../../core/version.ts";
import type { Run } from "../sandbox/command.ts";
import { Output } from "../sandbox/output.ts";
import type { Exit, Sandbox } from "../sandbox/sandbox.ts";
import type { Site } from "../sandbox/site.ts";
import { commandLineOf } from "./command-line.ts";
import { writeFiles } from "./files.ts";

const START_MS = 120_000;
const CANCEL_MS = 10_000;
const LONGEST_SAYING = 50_000;
const NEEDS_LOGIN = RequestError.authRequired().code;
/** A shell's exit codes for a program that it cannot find, or cannot run. */
const NOT_RUN = [126, 127];

export type Step =
  { kind: "acted"; call: ToolCallUpdate } | { kind: "ended"; text: string } | { kind: "failed"; text: string };

export class AgentSession {
  readonly #connection: ClientConnection;
  readonly #ending = new AbortController();
  readonly #complaints = new Output();
  readonly #calls = new Map<string, ToolCallUpdate>();
  #steps: Step[] = [];
  #onStep: () => void = () => {};
  #sessionId = "";
  #turn: Promise<void> | undefined;
  #said = "";
  #exit: Exit | undefined;
  /** It has had its first prompt. */
  hasBegun = false;
  /** The name and version that it gives itself, if any. */
  title: string | undefined;

  static async start(run: Run, site: Site, program: AgentProgram): Promise<AgentSession> {
    site.alsoAllow(`127.0.0.1:${program.port}`);
    const settings = Object.entries(program.files).map(([path, text]) => ({
      path,
      content: Buffer.from(text).toString("base64"),
    }));
    // The session outlives the job that starts it, so it must not end with that job.
    await writeFiles({ ...run, signal: new AbortController().signal }, site.seen.home, settings);
    const session = new AgentSession(run.sandbox, commandLineOf(program), program.env(site.seen.temporary));
    const timer = setTimeout(() => session.#ending.abort(), START_MS);
    try {
      await session.#open(site.seen.files, program.mode);
      return session;
    } catch (error) {
      const remedy = session.#remedyFor(error);
      session.#ending.abort();
      throw new Refusal(
        "unavailable",
        lines(`\`${program.command}\` did not start as an ACP agent. ${remedy}`, session.#explain(error)),
      );
    } finally {
      clearTimeout(timer);
    }
  }

  private constructor(sandbox: Sandbox, command: string, env: Record<string, string>) {
    const fromAgent = new TransformStream<Uint8Array, Uint8Array>();
    const output = fromAgent.writable.getWriter();
    const { write, exit } = sandbox.converse({
      script: 'exec nice -n 15 env "$@"',
      args: [...Object.entries(env).map(([name, value]) => `${name}=${value}`), "bash", "--norc", "-c", command],
      signal: this.#ending.signal,
      onOutput: (data, stream) =>
        stream === "stderr" ? this.#complaints.add(data) : void output.write(data).catch(() => {}),
    });
    this.#connection = client({ name: "drover" })
      // The sandbox is what holds it in, so it may do there whatever it can.
      .onRequest("session/request_permission", ({ params: { options } }) => {
        const option =
          options.find(({ kind }) => kind === "allow_once") ?? options.find(({ kind }) => kind === "allow_always");
        return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
      })
      .onNotification("session/update", ({ params }) => this.#hear(params.update))
      .connect(ndJsonStream(new WritableStream({ write }), fromAgent.readable));
    void exit.then((ending) => {
      // One that Drover ended says nothing about the agent.
      if (this.isAlive) this.#exit = ending;
      this.#ending.abort();
      this.#connection.close(new Error("It has ended."));
    });
  }

  get isAlive(): boolean {
    return !this.#ending.signal.aborted;
  }

  get hasMore(): boolean {
    return this.#turn !== undefined || this.#steps.length > 0;
  }

  /** Ends whatever it is doing. One that will not listen is killed. */
  async interrupt(): Promise<void> {
    if (this.#turn) {
      const timer = setTimeout(() => this.#ending.abort(), CANCEL_MS);
      await this.#connection.agent.notify("session/cancel", { sessionId: this.#sessionId }).catch(() => {});
      await this.#turn;
      clearTimeout(timer);
    }
    this.#steps = [];
  }

  prompt(text: string): void {
    this.hasBegun = true;
    this.#said = "";
    this.#turn = this.#connection.agent
      .request("session/prompt", { sessionId: this.#sessionId, prompt: [{ type: "text", text }] })
      .then(
        ({ stopReason }): Step =>
          stopReason === "end_turn"
            ? { kind: "ended", text: this.#said.trim() }
            : { kind: "failed", text: `It was cut short (${stopReason}).` },
        (error: unknown): Step => ({ kind: "failed", text: this.#explain(error) }),
      )
      .then((step) => {
        this.#turn = undefined;
        this.#add(step);
      });
  }

  async next(signal: AbortSignal): Promise<Step> {
    for (;;) {
      signal.throwIfAborted();
      const step = this.#steps.shift();
      if (step) return step;
      const { promise, resolve } = Promise.withResolvers<void>();
      const wake = (): void => resolve();
      this.#onStep = wake;
      signal.addEventListener("abort", wake);
      await promise.finally(() => signal.removeEventListener("abort", wake));
    }
  }

  async #open(cwd: string, modeId: string | undefined): Promise<void> {
    const { agent } = this.#connection;
    const { agentInfo } = await agent.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: "drover", version: VERSION },
    });
    this.title = agentInfo ? clip(oneLine(`${agentInfo.name} ${agentInfo.version}`), 100) : undefined;
    const { sessionId, modes } = await agent.request("session/new", { cwd, mcpServers: [] });
    this.#sessionId = sessionId;
    if (modeId && modes?.availableModes.some(({ id }) => id === modeId))
      await agent.request("session/set_mode", { sessionId, modeId });
  }

  #remedyFor(error: unknown): string {
    if (error instanceof RequestError && error.code === NEEDS_LOGIN)
      return "It wants a login, and the sandbox has none of yours. Give it `MODEL_URL` and `MODEL_KEY` under its `env` in config.yaml.";
    if (NOT_RUN.includes(this.#exit?.code ?? 0))
      return "The sandbox cannot run it. Put it on the server's PATH, and add the folder that it is installed in to `sandbox.readable`.";
    if (this.#exit)
      return "It ended at once. Check its `command`, and add any folder that it misses to `sandbox.readable`.";
    return this.isAlive
      ? "It would not open a session. Check its version, and its `env` in config.yaml."
      : `It gave no answer in ${START_MS / 1000} s. Check that its \`command\` has the option that makes it speak ACP.`;
  }

  #hear(update: SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
      this.#said = clip(this.#said + update.content.text, LONGEST_SAYING);
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;
    // Only what it says after its last call is its result.
    this.#said = "";
    const call = { ...this.#calls.get(update.toolCallId), ...update };
    const isOver = call.status === "completed" || call.status === "failed";
    if (isOver) this.#calls.delete(call.toolCallId);
    else this.#calls.set(call.toolCallId, call);
    if (isOver) this.#add({ kind: "acted", call });
  }

  #add(step: Step): void {
    this.#steps.push(step);
    this.#onStep();
  }

  #explain(error: unknown): string {
    return lines(messageOf(error), this.#complaints.latest().slice(-1000));
  }
}
