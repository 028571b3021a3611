import { OWNER } from "../../core/authority.ts";
import { record } from "../../store/audit.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

export const sessionRoutes = ({ auth }: ServerParts) =>
  ({
    async "POST /sign-in-links"({ body, caller, transact }) {
      const url = await auth.makeLink(body.person);
      // Whoever has the link acts as that person, so the line says who that is.
      const text = `A sign-in link was made for ${body.person ?? OWNER.id}.`;
      await transact((tx) => record(tx, "override", { person: caller.id }, text));
      return { url };
    },
    "POST /session": ({ context, body }) => auth.signIn(context, body.code).then(() => ({})),
    "DELETE /session": ({ context }) => auth.signOut(context).then(() => ({})),
  }) satisfies Partial<Handlers>;
