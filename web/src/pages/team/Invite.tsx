import type { ReactNode } from "react";
import { api, useAction } from "../../api.ts";
import { LineForm } from "../../components/LineForm.tsx";
import { Problem } from "../../components/Problem.tsx";

export function Invite(): ReactNode {
  const inviting = useAction(async (typed: string) => {
    const name = typed.trim();
    return { name, ...(await api("POST /members", { body: { name } })) };
  });
  return (
    <>
      <LineForm label="A new member's name" placeholder="A colleague's name" verb="Invite" action={inviting} />
      <div role="status">
        {inviting.data && (
          <p className="pairing">
            Send this link to {inviting.data.name} alone. It signs them in once, within a day, and is not shown again:{" "}
            <code>{inviting.data.url}</code>
          </p>
        )}
      </div>
      <Problem error={inviting.error} />
    </>
  );
}
