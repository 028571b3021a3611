import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** Serves `folder` on loopback until the test ends; with `logins`, only to those authorizations. Resolves to its `host:port`. */
export async function serveFolder(folder, ...logins) {
  const server = createServer(({ url, headers }, response) => {
    if (logins.length > 0 && !logins.includes(headers.authorization)) {
      return response.writeHead(401, { "www-authenticate": 'Basic realm="private"' }).end();
    }
    const path = join(folder, new URL(url, "http://server").pathname.replace(/\/$/, "/index.html"));
    if (!existsSync(path) || !statSync(path).isFile()) return response.writeHead(404).end();
    response
      .writeHead(200, { "content-type": path.endsWith(".html") ? "text/html" : "text/plain" })
      .end(readFileSync(path));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

export const basic = (user, password) => `Basic ${btoa(`${user}:${password}`)}`;
