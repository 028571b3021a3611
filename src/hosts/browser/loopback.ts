// Loaded before Playwright's command-line driver, inside the sandbox: it may import only Node's own modules.
// The driver's client and daemon talk over Unix sockets, which are blocked. Here each becomes a port on the loopback,
// and the socket's path a file with that port and a key, since on macOS other Workers can reach the port.
import childProcess, { type SpawnOptions } from "node:child_process";
import { randomBytes, timingSafeEqual } from "node:crypto";
import fs from "node:fs";
import net, { type AddressInfo, type Server, type Socket } from "node:net";

const HOST = "127.0.0.1";
const KEY_LENGTH = 32;

const { listen } = net.Server.prototype;
const { createConnection } = net;
const { stat } = fs.promises;
const { spawn } = childProcess;

function isSocketPath(path: unknown): path is string {
  return typeof path === "string" && path.startsWith(`${process.env.PWTEST_SOCKETS_DIR}/`) && path.endsWith(".sock");
}

/** `server` itself never listens. It is handed the connections that begin with the key. */
function listenAt(server: Server, path: string, onListening?: () => void): Server {
  const key = randomBytes(KEY_LENGTH / 2).toString("hex");
  const door = net.createServer((socket) => {
    const admit = (): void => {
      const given: Buffer | null = socket.read(KEY_LENGTH);
      if (!given) return;
      socket.off("readable", admit);
      if (given.length === KEY_LENGTH && timingSafeEqual(given, Buffer.from(key))) server.emit("connection", socket);
      else socket.destroy();
    };
    socket.on("error", () => socket.destroy()).on("readable", admit);
  });
  door.on("error", (error) => server.emit("error", error));
  door.listen(0, HOST, () => {
    fs.writeFileSync(path, `${(door.address() as AddressInfo).port} ${key}`, { mode: 0o600 });
    server.emit("listening");
  });
  if (onListening) server.once("listening", onListening);
  return server.once("close", () => door.close());
}

function connectTo(path: string, onConnect?: () => void): Socket {
  if (!fs.existsSync(path)) return new net.Socket().destroy(new Error(`Nothing listens at ${path}`));
  const [port, key = ""] = fs.readFileSync(path, "utf8").split(" ");
  const socket = createConnection(Number(port), HOST, onConnect);
  socket.write(key);
  return socket;
}

Object.assign(net.Server.prototype, {
  listen(this: Server, ...args: [unknown, (() => void)?]): Server {
    return isSocketPath(args[0]) ? listenAt(this, args[0], args[1]) : Reflect.apply(listen, this, args);
  },
});
Object.assign(net, {
  createConnection: (...args: [unknown, (() => void)?]): Socket =>
    isSocketPath(args[0]) ? connectTo(args[0], args[1]) : Reflect.apply(createConnection, net, args),
});
// The daemon ends once its path is no socket.
Object.assign(fs.promises, {
  async stat(...args: Parameters<typeof stat>): ReturnType<typeof stat> {
    const stats = await stat(...args);
    return isSocketPath(args[0]) ? Object.assign(stats, { isSocket: () => true }) : stats;
  },
});
// The daemon needs all this too. It stays in its command's process group, which ends with the sandbox on any system.
Object.assign(childProcess, {
  spawn: (program: string, args: string[], options: SpawnOptions): childProcess.ChildProcess =>
    program === process.execPath
      ? spawn(program, ["--import", import.meta.url, ...args], { ...options, detached: false })
      : spawn(program, args, options),
});
