// A repository with a web server, for a change to be seen and tried.

const SERVER = `const { createHash } = require("node:crypto");
const { readFileSync } = require("node:fs");
const routes = {
  "/headers": (request, response) => response.end(JSON.stringify(request.headers)),
  "/echo": (request, response) => request.pipe(response),
  "/worker.js": (_, response) => response.writeHead(200, { "content-type": "text/javascript" }).end(""),
  "/away": (_, response) => response.writeHead(302, { location: "http://localhost:3000/cart" }).end(),
  "/cookies": (_, response) => response.writeHead(200, { "set-cookie": ["own=1; Domain=localhost", "drover-try=mine"] }).end(),
  "/hang-up": (request) => request.socket.resetAndDestroy(),
  "/crash": () => { console.error("Out of stock"); process.exit(3); },
  "/ask": ({ headers }, response) => fetch(headers["x-ask"]).then(() => "reached", () => "refused").then((text) => response.end(text)),
  "/sent": (_, response) => response.end(String(sent)),
  "/flood"(_, response) {
    const more = () => { while (response.write(Buffer.alloc(65536))) sent += 65536; sent += 65536; };
    response.on("drain", more);
    more();
  },
};
let sent = 0;
const page = (_, response) => response.writeHead(200, { "content-type": "text/html" }).end(readFileSync("index.html"));
require("node:http")
  .createServer((request, response) => (routes[request.url] ?? page)(request, response))
  .on("upgrade", ({ headers }, socket) => {
    const accept = createHash("sha1").update(headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest("base64");
    socket.write("HTTP/1.1 101 OK\\r\\nconnection: upgrade\\r\\nupgrade: websocket\\r\\nsec-websocket-accept: " + accept + "\\r\\n\\r\\n");
    // Echoes short messages.
    socket.on("error", () => {}).on("data", (frame) => {
      const text = frame.subarray(6).map((byte, index) => byte ^ frame[2 + (index % 4)]);
      socket.write(Buffer.concat([Buffer.from([frame[0], text.length]), text]));
    });
  })
  .listen(process.env.PORT, "localhost");
`;

export const pageWith = (body) =>
  `<!doctype html><html lang="en"><title>Shop</title><body style="font: 48px sans-serif; margin: 60px">${body}</body></html>`;

export const SHOP = { "server.cjs": SERVER, "index.html": pageWith("<h1>Old shop</h1>"), "total.sh": "echo Total: 1" };
export const SHOP_SERVER = { command: "node server.cjs", port: 3000 };
