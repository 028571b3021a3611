import type { Handlers, ServerParts } from "../handlers.ts";

export const sessionRoutes = ({ doorman }: ServerParts) =>
  ({
    "POST /sign-in-links": async ({ body }) => ({ url: await doorman.makeLink(body.person) }),
    "POST /session": ({ context, body }) => doorman.signIn(context, body.code).then(() => ({})),
    "DELETE /session": ({ context }) => doorman.signOut(context).then(() => ({})),
  }) satisfies Partial<Handlers>;
