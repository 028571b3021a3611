import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { Grants, leaveGrant } from "../../src/channels/accounts/grants.ts";
import { requireAllowed } from "../../src/channels/tools/oauth/addresses.ts";
import { Toolbox } from "../../src/channels/tools/toolbox.ts";
import { withoutSecrets } from "../../src/core/config-secrets.ts";
import { homeOf } from "../../src/core/home.ts";
import { redact, WITHHELD } from "../../src/core/secrets.ts";
import { mcpFile, mcpServersConfig } from "../../src/core/tool-config.ts";
import { openStore } from "../../src/store/store.ts";
import { Vault } from "../../src/store/vault.ts";
import { startLoopback } from "../support/loopback.ts";
import { createDatabase, startPostgres } from "../support/postgres.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { agreeAt, startTracker } from "../support/tracker.ts";

const BACK = "http://127.0.0.1:8765/callback";
const ENV = { DROVER_SECRET_KEY: "a-key-that-the-nodes-share", APP: "the-clients-own-secret" };

let store;
let tracker;
beforeAll(async () => {
  const server = await startPostgres();
  store = await openStore({ url: await createDatabase(server.url) });
  return () => store.close().then(server.stop);
});
beforeEach(async () => {
  await store.transact("work", ({ db }) => db.deleteFrom("settings").execute());
  tracker = await startTracker();
  return tracker.close;
});

function startNode(settings = {}, itsStore = store) {
  const home = homeOf({ DROVER_HOME: temporaryFolder() });
  const grants = new Grants(itsStore, home, new Vault(home, ENV));
  const mcpServers = mcpServersConfig.parse({ bugs: { url: tracker.url, ...settings } });
  const toolbox = new Toolbox({ mcpServers, commands: {}, providers: {}, accounts: {} }, home, ENV, { grants });
  onTestFinished(() => toolbox.stop());
  const login = toolbox.logins.get("bugs");
  return {
    call: async () => (await toolbox.serverNamed("bugs").call("list_issues", {})).text,
    async signIn() {
      const { url, attempt } = await login.begin(BACK, crypto.randomUUID());
      leaveGrant(home, login.account, await login.finish(attempt, (await agreeAt(url)).searchParams));
      await grants.takeInAll();
    },
  };
}

/** A server that the owner has not named, and that counts who connects. */
async function startBystander() {
  const bystander = { ...(await startLoopback(async () => Response.json({}))), connections: 0 };
  bystander.server.on("connection", () => bystander.connections++);
  onTestFinished(bystander.close);
  return bystander;
}

describe("a sign-in", () => {
  test("registers a client, and its tokens are encrypted and known to the filter", async () => {
    const { call, signIn } = startNode();
    await expect(call()).rejects.toThrow("bugs needs a sign-in. The owner signs in with `drover sign-in bugs`");
    await signIn();
    expect(await call()).toContain("SHOP-1");
    expect(tracker.seen.tokens.map(redact)).toEqual([WITHHELD, WITHHELD]);
    const rows = await store.transact("work", ({ db }) => db.selectFrom("settings").selectAll().execute());
    expect(rows.map(({ value }) => Buffer.from(value).toString())).toEqual([
      expect.not.stringMatching(/access-|refresh-/),
    ]);
  });

  test("takes a client that was registered by hand, whose secret goes only to the issuer that the owner names", async () => {
    tracker.behaviour.authorization = { registration_endpoint: undefined };
    await expect(startNode().signIn()).rejects.toThrow(`Register one that returns to ${BACK}`);
    const grant_types = ["authorization_code", "refresh_token"];
    tracker.clients.set("ours", { client_secret: ENV.APP, redirect_uris: [BACK], grant_types });
    const oauth = { clientId: "ours", clientSecret: `\${APP}` };
    for (const issuer of [undefined, `${tracker.origin}/other`])
      await expect(startNode({ oauth: { ...oauth, issuer } }).signIn()).rejects.toThrow("name it as `oauth.issuer`");
    const { call, signIn } = startNode({ oauth: { ...oauth, issuer: tracker.issuer } });
    await signIn();
    tracker.expireAccessTokens();
    expect(await call()).toContain("SHOP-1");
  });

  test("works with an authorization server on another origin, and neither gets what is the other's", async () => {
    const apart = await startTracker({ isApart: true });
    onTestFinished(apart.close);
    const strays = [];
    let isRedirecting = false;
    apart.behaviour.intercept = async (request) => {
      const isForTools = new URL(request.url).origin === apart.origin;
      const sent = `${request.headers.get("authorization")} ${await request.clone().text()}`;
      if ((isForTools ? /refresh-|code_verifier/ : /access-/).test(sent)) strays.push(request.url);
      if (isRedirecting && request.url.endsWith("/token")) return Response.redirect(`${apart.origin}/about`, 307);
    };
    await expect(startNode({ url: apart.url }).signIn()).rejects.toThrow("name it as `oauth.issuer`");
    const { call, signIn } = startNode({ url: apart.url, oauth: { issuer: apart.issuer } });
    await signIn();
    apart.expireAccessTokens();
    expect(await call()).toContain("SHOP-1");
    isRedirecting = true;
    apart.expireAccessTokens();
    await expect(call()).rejects.toMatchObject({ code: "unavailable" });
    expect(strays).toEqual([]);
  });

  test("works with a server that is its own authorization server, and describes no resource", async () => {
    tracker.behaviour.authorization = { issuer: tracker.origin };
    tracker.behaviour.answer = { iss: tracker.origin };
    tracker.behaviour.intercept = ({ url, headers }) => {
      if (url.endsWith("authorization-server")) return fetch(`${url}/oauth`);
      if (url === tracker.url && !headers.has("authorization")) return new Response(null, { status: 401 });
    };
    const { call, signIn } = startNode();
    await signIn();
    expect(await call()).toContain("SHOP-1");
  });

  test.each([
    ["no PKCE", { authorization: { code_challenge_methods_supported: undefined } }, "PKCE"],
    ["another issuer's metadata", { authorization: { issuer: "https://other.example" } }, /issuer/i],
    ["another server's resource", { resource: { resource: "https://other.example/mcp" } }, "meant for another server"],
    ["an answer from another issuer", { answer: { iss: "https://other.example" } }, /issuer/i],
    ["an answer that lacks the promised issuer", { answer: { iss: undefined } }, /issuer/i],
    ["the person's no", { answer: { code: undefined, error: "access_denied" } }, "turned down (access_denied)"],
    ["a page that is a file", { authorization: { authorization_endpoint: "file:///nothing" } }, "no plain https"],
    ["a page that is a script", { authorization: { authorization_endpoint: "javascript:void(0)" } }, "Cannot sign in"],
  ])("is refused for %s", async (_, behaviour, why) => {
    Object.assign(tracker.behaviour, behaviour);
    await expect(startNode().signIn()).rejects.toThrow(why);
    expect(tracker.seen.tokens).toEqual([]);
  });

  test("is led to no private address, by any document, header or redirect", async () => {
    const bystander = await startBystander();
    const { port } = new URL(bystander.origin);
    const { signIn } = startNode();
    const hosts = ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"];
    for (const inward of [bystander.origin, ...hosts.map((host) => `https://${host}:${port}`)]) {
      const challenge = { status: 401, headers: { "www-authenticate": `Bearer resource_metadata="${inward}/about"` } };
      for (const way of [
        { resource: { authorization_servers: [inward] } },
        ...["authorization", "token", "registration"].map((kind) => ({
          authorization: { [`${kind}_endpoint`]: inward },
        })),
        { intercept: ({ url }) => (url === tracker.url ? new Response(null, challenge) : undefined) },
      ]) {
        Object.assign(tracker.behaviour, { resource: {}, authorization: {}, intercept() {} }, way);
        await expect(signIn()).rejects.toThrow("has no public address");
      }
    }
    tracker.behaviour.intercept = ({ url }) =>
      url.endsWith("/token") ? Response.redirect(bystander.origin, 307) : undefined;
    await expect(signIn()).rejects.toThrow("Cannot sign in");
    expect(bystander.connections).toBe(0);
  });

  test("may lead to a public address that the owner has not named, over https only", async () => {
    // An address that is kept for examples. The check connects to nothing.
    await expect(requireAllowed("https://203.0.113.7/token", [])).resolves.toBeUndefined();
    for (const address of ["http://203.0.113.7/token", "https://name:word@203.0.113.7/token"])
      await expect(requireAllowed(address, [])).rejects.toThrow("no plain https address");
  });

  test("a client's secret that is written out is blanked in backups", () => {
    const { source } = withoutSecrets(`mcpServers: { bugs: { url: x, oauth: { clientSecret: ${ENV.APP} } } }`);
    expect(source).toMatch(/clientSecret: "\$\{WITHHELD/);
  });

  test("another program's `oauth` in mcp.json is taken if it fits, and otherwise ignored", () => {
    const servers = {
      a: { url: tracker.url, oauth: false },
      b: { url: tracker.url, oauth: { clientId: "x", enabled: true } },
    };
    expect(Object.values(mcpFile.parse({ servers })).map(({ oauth }) => oauth?.clientId)).toEqual([undefined, "x"]);
  });
});

describe("a token", () => {
  test("goes to no other server, after a redirect or a change of settings", async () => {
    const bystander = await startBystander();
    const { call, signIn } = startNode();
    await signIn();
    const other = await startTracker();
    onTestFinished(other.close);
    const sent = new Set();
    other.behaviour.intercept = ({ headers }) => void sent.add(headers.get("authorization"));
    await expect(startNode({ url: other.url }).call()).rejects.toThrow("under other settings");
    expect([...sent]).toEqual([null]);

    tracker.behaviour.intercept = () => Response.redirect(bystander.origin, 307);
    await expect(call()).rejects.toThrow("not followed");
    expect(bystander.connections).toBe(0);
  });

  test("is refreshed once among all nodes, again and again", async () => {
    const nodes = [startNode(), startNode(), startNode()];
    await nodes[0].signIn();
    for (const round of [1, 2, 3]) {
      tracker.expireAccessTokens();
      await Promise.all([...nodes, ...nodes].map(({ call }) => call()));
      expect(tracker.seen.refreshes).toBe(round);
    }
  });

  test("that was refreshed as the database went away is not lost", async () => {
    let isAway = false;
    const { call, signIn } = startNode(
      {},
      {
        transact(...args) {
          if (!isAway) return store.transact(...args);
          isAway = false;
          return Promise.reject(new Error("The database is away."));
        },
      },
    );
    await signIn();
    await call();
    tracker.expireAccessTokens();
    tracker.behaviour.intercept = ({ url }) => {
      isAway ||= url.endsWith("/token");
    };
    await call();
    tracker.expireAccessTokens();
    expect(await call()).toContain("SHOP-1");
  });

  test("outlasts an outage, and once it is revoked the authorization server is not asked again", async () => {
    const { call, signIn } = startNode();
    tracker.behaviour.lifeSeconds = 1;
    await signIn();
    tracker.behaviour.isDown = true;
    await expect(call()).rejects.toMatchObject({ code: "unavailable" });
    Object.assign(tracker.behaviour, { isDown: false, lifeSeconds: 3600 });
    await call();
    tracker.revokeAll();
    for (const _ of [1, 2]) await expect(call()).rejects.toThrow("has expired or was revoked");
    expect(tracker.seen.refreshes).toBe(2);
    await signIn();
    expect(await call()).toContain("SHOP-1");
  });

  test("that cannot be refreshed is used until it is refused", async () => {
    const { call, signIn } = startNode();
    Object.assign(tracker.behaviour, { givesRefreshTokens: false, lifeSeconds: 1 });
    await signIn();
    expect(await call()).toContain("SHOP-1");
    tracker.expireAccessTokens();
    await expect(call()).rejects.toThrow("has expired or was revoked");
  });
});
