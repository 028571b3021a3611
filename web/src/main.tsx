import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { App } from "./App.tsx";
import { api, queries } from "./api.ts";
import { watchForBlocks } from "./notifications.ts";
import { ignoreDoubleClicks } from "./single-clicks.ts";
import "./styles/base.css";
import "./styles/components.css";
import "./styles/home.css";
import "./styles/pages.css";
import "./styles/team.css";
import "./styles/diff.css";

/** Trades the code in a sign-in link for a cookie. Returns why that failed, if it did. */
async function signIn(): Promise<string | undefined> {
  const code = new URLSearchParams(location.hash.slice(1)).get("sign-in");
  if (!code) return undefined;
  history.replaceState(null, "", location.pathname);
  return api("POST /session", { body: { code } }).then(
    () => undefined,
    (error: Error) => error.message,
  );
}

// A link that is pasted into an open tab changes only its fragment.
addEventListener("hashchange", () => location.hash.startsWith("#sign-in=") && location.reload());

// The router says this when a link is followed. The next page would otherwise open as far down as the last one was.
addEventListener("pushState", () => scrollTo(0, 0));

ignoreDoubleClicks();
watchForBlocks();

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App signInProblem={await signIn()} />
  </QueryClientProvider>,
);
