// Drover logs in with one token, or as an App, which gets a token for each repository that lasts an hour.
import { createPrivateKey } from "node:crypto";
import { readFileSync } from "node:fs";
import signAsApp from "universal-github-app-jwt";
import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import { keepSecret } from "../../core/secrets.ts";
import { requiredSecret, requiredVariable } from "../common/env.ts";
import { repoPath } from "../forges/addresses.ts";
import { Api, type ApiSettings, Objection, objection } from "../forges/api.ts";
import { Time } from "../forges/shapes.ts";

// A token that is handed to git has to outlast a slow clone.
const RENEW_EARLY_MS = 10 * 60_000;

const FINE_GRAINED_GAPS =
  "It is a fine-grained token, which serves one account or organisation, may need that organisation's approval, cannot act as an outside collaborator or in somebody else's repository, and cannot read check runs. For those use an App or a classic token.";

const Numbered = z.object({ id: z.number() });
const Minted = z.object({ token: z.string(), expires_at: Time });

export interface Login {
  api: Api;
  tokenFor(repo: string): Promise<string>;
  whoAmI(): Promise<string>;
}

export function logIn(url: string, env: NodeJS.ProcessEnv): Login {
  const site = {
    title: "GitHub",
    url,
    graphqlUrl: `${url.replace(/\/v3$/, "")}/graphql`,
    headers: { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" },
    fullPage: { per_page: "100" },
  };
  return env.DROVER_GITHUB_APP_ID || env.DROVER_GITHUB_APP_KEY ? asApp(site, env) : withToken(site, env);
}

type Site = Omit<ApiSettings, "authorize" | "remedies">;

function withToken(site: Site, env: NodeJS.ProcessEnv): Login {
  const token = requiredSecret(
    env,
    "DROVER_GITHUB_TOKEN",
    "a personal access token, or set DROVER_GITHUB_APP_ID and DROVER_GITHUB_APP_KEY to run as an App",
  );
  const gaps = token.startsWith("github_pat_") ? ` ${FINE_GRAINED_GAPS}` : "";
  const api = new Api({
    ...site,
    authorize: async () => `Bearer ${token}`,
    remedies: {
      unauthorized: "The token is wrong, expired or revoked: put a new one in DROVER_GITHUB_TOKEN and restart Drover.",
      forbidden: `Check the permissions of DROVER_GITHUB_TOKEN.${gaps}`,
      not_found: `Check the name, and that DROVER_GITHUB_TOKEN may see the repository.${gaps}`,
    },
  });
  return {
    api,
    tokenFor: async () => token,
    whoAmI: async () => (await api.get("/user", z.object({ login: z.string() }))).login,
  };
}

function asApp(site: Site, env: NodeJS.ProcessEnv): Login {
  const id = requiredVariable(env, "DROVER_GITHUB_APP_ID", "the App ID on the App's settings page");
  const privateKey = privateKeyIn(env);
  const remedies = {
    unauthorized:
      "Check DROVER_GITHUB_APP_ID, that DROVER_GITHUB_APP_KEY is still a key of that App, and the clock. If the App was created in the console, replace it there.",
    forbidden: "Check the App's permissions, and that its installation has accepted them.",
    not_found: "Check the name, and that the App is installed on the repository.",
  };
  const tokens = new Map<string, z.infer<typeof Minted>>();
  let signed: { token: string; expiration: number } | undefined;

  const app = new Api({
    ...site,
    remedies,
    async authorize() {
      if (!signed || signed.expiration * 1000 < Date.now() + 60_000) {
        signed = await signAsApp({ id: /^\d+$/.test(id) ? Number(id) : id, privateKey });
        keepSecret(signed.token);
      }
      return `Bearer ${signed.token}`;
    },
  });

  async function tokenFor(repo: string): Promise<string> {
    const known = tokens.get(repo);
    if (known && known.expires_at.getTime() > Date.now() + RENEW_EARLY_MS) return known.token;
    const installation = await app.get(`${repoPath(repo)}/installation`, Numbered);
    const mint = async (scope: object): Promise<z.infer<typeof Minted>> => {
      const minted = await app.write("POST", `/app/installations/${installation.id}/access_tokens`, Minted, scope);
      keepSecret(minted.token);
      return minted;
    };
    let minted = await mint({ repositories: [repo.split("/")[1]] }).catch(objection(422));
    if (minted instanceof Objection) {
      // A renamed repository's old name leads to it in a path, but not in that list.
      const { token } = await mint({ permissions: { metadata: "read" } });
      const looking = new Api({ ...site, remedies, authorize: async () => `Bearer ${token}` });
      minted = await mint({ repository_ids: [(await looking.get(repoPath(repo), Numbered)).id] });
    }
    tokens.set(repo, minted);
    return minted.token;
  }

  const repoOf = (path: string): string => path.split("/").slice(2, 4).join("/");
  return {
    api: new Api({
      ...site,
      remedies,
      authorize: async (path) => `Bearer ${await tokenFor(repoOf(path))}`,
      onUnauthorized: (path) => tokens.delete(repoOf(path)),
    }),
    tokenFor,
    whoAmI: async () => `${(await app.get("/app", z.object({ slug: z.string() }))).slug}[bot]`,
  };
}

function privateKeyIn(env: NodeJS.ProcessEnv): string {
  const what = "the App's private key, as PEM text or the path of its file";
  const given = requiredVariable(env, "DROVER_GITHUB_APP_KEY", what);
  try {
    // A file of variables often has the line breaks as \n.
    const pem = given.includes("-----BEGIN") ? given.replaceAll("\\n", "\n") : readFileSync(given, "utf8").trim();
    keepSecret(pem);
    return createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }).toString();
  } catch {
    // The error would repeat the value, which may be a mangled key.
    throw new Refusal(
      "invalid",
      `DROVER_GITHUB_APP_KEY is neither a key nor a readable file with one. Set it to ${what}.`,
    );
  }
}
