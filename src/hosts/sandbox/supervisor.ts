// Runs inside the sandbox, alone. One JSON message per line, each way.
// It imports and exports only types, so it is a plain script, which starts sooner than a module and fits in a snapshot.
import type { Readable, Writable } from "node:stream";

const { spawn } = process.getBuiltinModule("node:child_process");
const { createServer } = process.getBuiltinModule("node:net");
const { pipeline } = process.getBuiltinModule("node:stream");

export type Instruction =
  | {
      kind: "run";
      id: number;
      script: string;
      args: string[];
      stdin?: string;
      mayLinger: boolean;
      keepsInput?: boolean;
      endMark?: string;
    }
  | { kind: "input"; id: number; data: string }
  | { kind: "kill"; id: number }
  | { kind: "relay"; host: string; port: number };

export type News =
  | { kind: "ready" }
  | { kind: "output"; id: number; stream: "stdout" | "stderr"; data: string }
  | { kind: "exit"; id: number; code: number | null; signal: string | null };

/** How long to go on reading after a command exits while something that it started keeps its output open. */
const LINGER_MS = 300;
/** A command may kill the process that was to write its end mark. */
const END_MARK_MS = 20_000;

const inputs = new Map<number, Writable>();
const groups = new Map<number, number>();

function tell(news: News): boolean {
  return process.stdout.write(`${JSON.stringify(news)}\n`);
}

function run({ id, script, args, stdin = "", mayLinger, keepsInput, endMark }: Instruction & { kind: "run" }): void {
  const child = spawn("bash", ["--norc", "-c", script, "bash", ...args], { detached: true });
  if (child.pid) groups.set(id, child.pid);
  let isOver = false;
  /** What has come since the script exited, while its end mark has not. */
  let held: Buffer | undefined;
  const show = (stream: "stdout" | "stderr", data: Buffer): boolean =>
    isOver || tell({ kind: "output", id, stream, data: data.toString("base64") });
  const linger = (ms: number): unknown => setTimeout(end, ms, child.exitCode, child.signalCode);
  const hold = (data: Buffer, mark: string): void => {
    const at = data.indexOf(mark);
    held = at < 0 ? data : undefined;
    if (held) return;
    show("stdout", Buffer.concat([data.subarray(0, at), data.subarray(at + mark.length)]));
    linger(LINGER_MS);
  };
  const end = (code: number | null, signal: string | null): void => {
    if (held) show("stdout", held);
    held = undefined;
    if (!isOver) tell({ kind: "exit", id, code, signal });
    isOver = true;
    inputs.delete(id);
    if (!signalGroup(id, 0)) groups.delete(id);
  };
  const forward = (stream: "stdout" | "stderr", source: Readable): void => {
    source.on("data", (data: Buffer) => {
      if (held && endMark && stream === "stdout") return hold(Buffer.concat([held, data]), endMark);
      if (show(stream, data)) return;
      source.pause();
      process.stdout.once("drain", () => source.resume());
    });
  };
  forward("stdout", child.stdout);
  forward("stderr", child.stderr);
  // A command need not read its input.
  child.stdin.on("error", () => {});
  if (keepsInput) inputs.set(id, child.stdin);
  else child.stdin[endMark ? "write" : "end"](Buffer.from(stdin, "base64"));
  child.on("error", (error) => end(null, error.message)).on("close", end);
  child.on("exit", () => {
    child.stdin.destroy();
    if (endMark) held = Buffer.alloc(0);
    if (mayLinger) linger(endMark ? END_MARK_MS : LINGER_MS);
  });
}

function signalGroup(id: number, signal: "SIGKILL" | 0): boolean {
  const group = groups.get(id);
  try {
    return group !== undefined && process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** The sandbox has a loopback of its own, so an allowed port of the machine's is tunnelled through the proxy. */
function relay({ host, port }: Instruction & { kind: "relay" }): void {
  // Few sandboxes need it.
  const { request } = process.getBuiltinModule("node:http");
  const proxy = new URL(process.env.HTTP_PROXY ?? "");
  const login = btoa(decodeURIComponent(`${proxy.username}:${proxy.password}`));
  const headers = { "proxy-authorization": `Basic ${login}` };
  createServer((client) => {
    client.on("error", () => client.destroy());
    request({ host: "127.0.0.1", port: proxy.port, method: "CONNECT", path: `${host}:${port}`, headers })
      .on("connect", (_, tunnel, head) => {
        // `pipeline` throws if the client has hung up meanwhile, which would end the whole sandbox.
        if (client.destroyed) return void tunnel.destroy();
        client.write(head);
        pipeline(client, tunnel, client, () => client.destroy());
      })
      .on("error", () => client.destroy())
      .end();
  })
    // The Worker's own server has the port, and keeps it.
    .on("error", () => {})
    .listen(port, "127.0.0.1");
}

function exit(): never {
  for (const id of groups.keys()) signalGroup(id, "SIGKILL");
  process.exit();
}

function follow(instruction: Instruction): void {
  if (instruction.kind === "run") run(instruction);
  else if (instruction.kind === "input") inputs.get(instruction.id)?.write(Buffer.from(instruction.data, "base64"));
  else if (instruction.kind === "kill") signalGroup(instruction.id, "SIGKILL");
  else relay(instruction);
}

let unfinishedLine = "";
// The input closes when Drover ends, however it ends.
process.stdout.setMaxListeners(0).on("error", exit);
process.stdin
  .setEncoding("utf8")
  .on("end", exit)
  .on("error", exit)
  .on("data", (text: string) => {
    const lines = text.split("\n");
    lines[0] = unfinishedLine + lines[0];
    unfinishedLine = lines.pop() ?? "";
    for (const line of lines) follow(JSON.parse(line));
  });
tell({ kind: "ready" });
