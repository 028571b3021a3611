// A proxy on loopback, with TLS servers behind it that can be reached in no other way.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { TLSSocket } from "node:tls";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { temporaryFolder } from "./temporary.ts";

/** Nothing listens here, and Drover does not exempt it from the proxy. */
const FAR = "127.0.0.2";

export async function startProxy() {
  const cwd = temporaryFolder();
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=far -addext subjectAltName=IP:${FAR}`;
  await execa("openssl", [...request.split(" "), "-keyout", "key", "-out", "cert"], { cwd });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)));
  const ports = new Set();
  const server = createServer().on("connect", ({ url }, client) => {
    const [host, port] = url.split(":");
    if (host !== FAR || !ports.has(port)) return client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    const secure = new TLSSocket(client, { isServer: true, key, cert });
    pipeline(secure, connect(port, "127.0.0.1"), secure, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const unset = { https_proxy: "", http_proxy: "", HTTP_PROXY: "", no_proxy: "", NO_PROXY: "" };
  return {
    env: { ...unset, HTTPS_PROXY: `127.0.0.1:${server.address().port}`, NODE_EXTRA_CA_CERTS: join(cwd, "cert") },
    /** The address, with TLS and through the proxy, of a plain server on loopback. */
    behind(url) {
      ports.add(new URL(url).port);
      return url.replace("://127.0.0.1", `s://${FAR}`);
    },
  };
}
