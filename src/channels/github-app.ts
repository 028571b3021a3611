// A GitHub App that is created while Drover runs. It is kept as the variables that would have connected it.

import { randomBytes } from "node:crypto";
import { APP_STATE_PREFIX, type AppStanding, type AppWishes } from "../core/api/github-app-routes.ts";
import type { Config } from "../core/config-file.ts";
import { Refusal } from "../core/errors.ts";
import { keepSecretsOf } from "../core/secrets.ts";
import type { Store, Tx } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { findForges } from "../work/repos.ts";
import { recogniseForge } from "./forge-access.ts";
import { siteUrl } from "./forges/addresses.ts";
import { manifestFor, redeem, registrationUrl } from "./github/manifest.ts";
import { type Channels, connectPlatform } from "./registry.ts";

/** GitHub allows as long for all the steps. */
const DRAFT_LIFETIME_MS = 3600_000;
const GITHUB = "https://github.com";

/** An App that the owner has gone to GitHub to register. */
interface Draft {
  state: string;
  expires: number;
  webUrl: string;
  takesWebhooks: boolean;
  action: string;
  manifest: object;
}

interface Saved {
  name: string;
  page: string;
  webUrl: string;
  variables: Record<string, string | undefined>;
}

interface Parts {
  store: Store;
  vault: Vault;
  config: Config;
  /** All parts share this very object, so the channel is added to it. */
  channels: Channels;
}

/** For a command. `settings` are rows of a database that no server has open. */
export function appAtRest(vault: Vault, settings: Map<string, string>): Saved | undefined {
  const stored = settings.get("sealed github app");
  const saved: Saved | undefined = stored && JSON.parse(vault.open("github app", stored));
  keepSecretsOf(saved?.variables ?? {});
  return saved;
}

/** The environment comes first. What was saved serves only when that has no login for GitHub. */
export class GitHubApp {
  readonly #parts: Parts;
  readonly #isGiven: boolean;
  readonly #listeners = new Set<() => void>();
  #adopted: Saved | undefined;
  #problem: string | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#isGiven = parts.channels.github !== undefined;
  }

  /** Why the saved App cannot be read, if it cannot. */
  problem(): string | undefined {
    return this.#problem;
  }

  standing(): AppStanding {
    const { channels, publicUrl } = this.#parts.config;
    const app = this.#adopted && { name: this.#adopted.name, installUrl: `${this.#adopted.page}/installations/new` };
    return { isGiven: this.#isGiven, app, url: this.#adopted?.webUrl ?? channels.github.url, publicUrl };
  }

  /** Returns what ends the listening. */
  onConnected(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Takes up what has been saved on any node. */
  async adopt(): Promise<void> {
    if (this.#isGiven) return;
    const { store, vault, config, channels } = this.#parts;
    const text = await store
      .transact("dispatch", (tx) => vault.read(tx, "github app"))
      .catch((error: unknown) => {
        if (error instanceof Refusal && error.code === "unauthorized") return error;
        throw error;
      });
    this.#problem = text instanceof Refusal ? text.message : undefined;
    const isNews = (): boolean => text !== JSON.stringify(this.#adopted);
    if (typeof text !== "string" || !isNews()) return;
    const saved: Saved = JSON.parse(text);
    keepSecretsOf(saved.variables);
    const channel = await connectPlatform("github", { ...config.channels.github, url: saved.webUrl }, saved.variables);
    if (!isNews()) return;
    this.#adopted = saved;
    channels.github = channel;
    for (const listener of this.#listeners) listener();
  }

  /** Replaces any earlier draft. Returns its `state`, by which GitHub's answer is known to be meant for it. */
  async begin(tx: Tx, wishes: AppWishes, consoleUrl: string): Promise<string> {
    const { vault, config } = this.#parts;
    if (this.#isGiven)
      throw new Refusal("conflict", "GitHub's login is set in Drover's environment. Take it out there first.");
    if (wishes.takesWebhooks && !config.publicUrl)
      throw new Refusal(
        "invalid",
        "Webhooks need a public address. Set `publicUrl` in config.yaml, or do without them.",
      );
    const webUrl = siteOf(wishes.url ?? config.channels.github.url ?? GITHUB);
    const state = APP_STATE_PREFIX + randomBytes(24).toString("base64url");
    const draft: Draft = {
      state,
      expires: Date.now() + DRAFT_LIFETIME_MS,
      webUrl,
      takesWebhooks: wishes.takesWebhooks,
      action: registrationUrl(webUrl, wishes.organisation, state),
      manifest: manifestFor(wishes, consoleUrl, wishes.takesWebhooks ? `${config.publicUrl}/hooks/github` : undefined),
    };
    await vault.save(tx, "github app draft", JSON.stringify(draft));
    return state;
  }

  async draftWith(state: string | undefined): Promise<Draft> {
    const { store, vault } = this.#parts;
    const text = await store.transact("dispatch", (tx) => vault.read(tx, "github app draft"));
    const draft: Draft | null = JSON.parse(text ?? "null");
    if (!draft || draft.state !== state || draft.expires < Date.now())
      throw new Refusal(
        "forbidden",
        "That App was not begun in this console, or over an hour ago, or is connected already. Begin again under Connections.",
      );
    return draft;
  }

  /** Exchanges GitHub's code for the App's key, and connects with it. */
  async finish(
    state: string,
    code: string,
    transact: (act: (tx: Tx) => Promise<void>) => Promise<void>,
  ): Promise<void> {
    const { store, vault, channels } = this.#parts;
    const { webUrl, takesWebhooks } = await this.draftWith(state);
    const { apiUrlOf } = await import("./github/connect.ts");
    const app = await redeem(apiUrlOf(webUrl), code);
    const variables = {
      DROVER_GITHUB_APP_ID: String(app.id),
      DROVER_GITHUB_APP_KEY: app.pem,
      // With a secret, polling slows down.
      DROVER_GITHUB_WEBHOOK_SECRET: (takesWebhooks && app.webhook_secret) || undefined,
    };
    keepSecretsOf(variables);
    const saved: Saved = { name: app.name, page: app.html_url, webUrl, variables };
    await transact(async (tx) => {
      await vault.save(tx, "github app", JSON.stringify(saved));
      await vault.save(tx, "github app draft", "null");
    });
    await this.adopt();
    await findForges(store, (repo) => recogniseForge(channels, repo));
  }
}

/** The settings may give the API's address. */
function siteOf(url: string): string {
  return new URL(siteUrl("github", url, GITHUB)).origin.replace("://api.", "://");
}
