import { randomUUID } from "node:crypto";
import { isSafeForSecrets } from "../../channels/tools/oauth/addresses.ts";
import { SignInNeeded, type ToolLogin } from "../../channels/tools/oauth/tool-login.ts";
import { SIGNED_IN_PATH } from "../../core/api/pages.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { redact } from "../../core/secrets.ts";
import { clip, count } from "../../core/text.ts";
import { record } from "../../store/audit.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

const ATTEMPT_LIFE_MS = 15 * 60_000;

export function toolServerRoutes({ toolbox, grants, auth }: ServerParts) {
  function loginOf(name: string): ToolLogin {
    const login = toolbox.logins.get(name);
    if (login) return login;
    throw new Refusal(
      "not_found",
      `No tool server "${clip(name, 100)}" signs in. Give it a \`url\` under \`mcpServers\`, and start Drover again.`,
    );
  }

  return {
    "GET /tool-servers": async () => ({ items: [...toolbox.logins.keys()].map((name) => ({ name })) }),

    async "GET /tool-servers/:name"({ params: { name } }) {
      const hasSignIn = await grants.read(loginOf(name).account).then(Boolean, () => true);
      try {
        return { state: "ready", hasSignIn, text: `${count(await toolbox.trial(name, grants), "tool")}.` };
      } catch (error) {
        // The server's error may repeat the token that it was sent.
        const text = redact(messageOf(error));
        return { state: error instanceof SignInNeeded ? "needs-sign-in" : "failed", hasSignIn, text };
      }
    },

    async "POST /tool-servers/:name/sign-in"({ params, context }) {
      const login = loginOf(params.name);
      // Behind a proxy, only the browser knows where it has reached the console.
      const back = new URL(SIGNED_IN_PATH, URL.parse(context.req.header("origin") ?? "") ?? auth.url);
      if (!isSafeForSecrets(back))
        throw new Refusal(
          "invalid",
          "A sign-in can return only to https or localhost. Open the console there, or use `drover sign-in`.",
        );
      const { url, attempt } = await login.begin(back.href, randomUUID());
      await grants.keepAttempt(login.account, attempt);
      return { url };
    },

    "DELETE /tool-servers/:name/sign-in": async ({ params, transact }) => {
      const { account } = loginOf(params.name);
      await transact((tx) => grants.save(tx, account, undefined));
      return {};
    },

    async "POST /tool-sign-ins"({ body, caller, transact }) {
      const answer = new URLSearchParams(body.query);
      for (const [name, login] of toolbox.logins) {
        const attempt = await grants.takeAttempt(login.account, answer.get("state") ?? "");
        if (!attempt || attempt.begunAt + ATTEMPT_LIFE_MS < Date.now()) continue;
        const grant = await login.finish(attempt, answer);
        await transact(async (tx) => {
          await grants.save(tx, login.account, grant);
          await record(tx, "override", { person: caller.id }, `Signed in to the tool server ${name}.`);
        });
        return { name };
      }
      throw new Refusal("not_found", "That sign-in is over, or was not begun here. Sign in again.");
    },
  } satisfies Partial<Handlers>;
}
