// OAuth2's flow for installed programs (RFC 8252): a code comes back to loopback, and PKCE ties it to this run.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { AccountConfig } from "../../core/accounts.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { type Grant, leaveGrant } from "./grants.ts";
import { presetOf } from "./providers.ts";

export interface SignInPrompt {
  /** The page to open in a browser. */
  show(url: string): void;
  /** The address at which the browser ends up, if it runs on another computer and so cannot reach this one. */
  pasted?: Promise<string>;
}

interface LoopbackFlow {
  host?: string;
  /** Any free one, unless the client's registration names one. */
  port?: number;
  /** `finish` takes the query that the browser comes back with. */
  begin(origin: string, state: string): Promise<{ url: string; finish(answer: URLSearchParams): Promise<Grant> }>;
}

export async function signIn(
  name: string,
  config: AccountConfig,
  { env, home }: { env: NodeJS.ProcessEnv; home: Home },
  prompt: SignInPrompt,
): Promise<void> {
  const { OAuthClient } = await import("./oauth-client.ts");
  const client = new OAuthClient(name, config, env);
  const host = presetOf(config).redirectHost;
  leaveGrant(home, name, await overLoopback(name, { host, begin: client.begin.bind(client) }, prompt));
}

export async function overLoopback(name: string, flow: LoopbackFlow, prompt: SignInPrompt): Promise<Grant> {
  const state = randomUUID();
  const redirected = Promise.withResolvers<URLSearchParams>();
  const server = createServer((request, response) => {
    const answer = answerIn(request.url ?? "", state);
    response.writeHead(answer ? 200 : 404, { "content-type": "text/plain; charset=utf-8", connection: "close" });
    response.end(answer ? "You can close this page, and go back to the terminal." : "Not found.");
    if (answer) response.once("close", () => redirected.resolve(answer));
  });
  await once(server.listen(flow.port ?? 0, "127.0.0.1"), "listening").catch((error: unknown) => {
    throw new Refusal("conflict", `The sign-in cannot listen for the browser (${messageOf(error)}). Free that port.`);
  });
  try {
    const { port } = server.address() as AddressInfo;
    const { url, finish } = await flow.begin(`http://${flow.host ?? "127.0.0.1"}:${port}`, state);
    prompt.show(url);
    const pasted = prompt.pasted?.then((address) => answerIn(address, state) ?? refusePasted(name));
    const answer = await Promise.race([redirected.promise, pasted ?? redirected.promise]);
    return await finish(answer);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

function answerIn(address: string, state: string): URLSearchParams | undefined {
  const query = new URLSearchParams(/\?([^#\s"'>]*)/.exec(address)?.[1]);
  return query.get("state") === state && (query.has("code") || query.has("error")) ? query : undefined;
}

function refusePasted(name: string): never {
  throw new Refusal(
    "invalid",
    `That is not the address at which this sign-in ended. Run \`drover sign-in ${name}\` again, and paste the whole address of the page that fails to load.`,
  );
}
