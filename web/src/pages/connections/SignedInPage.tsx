import { type ReactNode, useEffect } from "react";
import { Link, Redirect } from "wouter";
import { api, useAction } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { useTitle } from "../../format.ts";

/** A tool server's sign-in returns here. That visit comes from another site and so has no cookie; this page's call has. */
export function SignedInPage(): ReactNode {
  const { mutate, error, isSuccess } = useAction((query: string) => api("POST /tool-sign-ins", { body: { query } }));
  useEffect(() => {
    mutate(location.search || "?");
    history.replaceState(null, "", location.pathname);
  }, [mutate]);
  useTitle("Signing in");
  if (isSuccess) return <Redirect to="/connections" replace />;
  return (
    <main id="main" className="page narrow">
      <h1>{error ? "Not signed in" : "Signing in…"}</h1>
      <Problem error={error} />
      {error && <Link href="/connections">Back to Connections</Link>}
    </main>
  );
}
