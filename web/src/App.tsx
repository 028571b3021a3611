import { type ReactNode, useState } from "react";
import { Route, Switch } from "wouter";
import { isSignedOut, type Status, useApi } from "./api.ts";
import { Header } from "./components/Header.tsx";
import { Problem } from "./components/Problem.tsx";
import { useLive } from "./live.ts";
import { FirstRun } from "./pages/first-run/FirstRun.tsx";
import { Home } from "./pages/home/Home.tsx";
import { ObjectPage } from "./pages/ObjectPage.tsx";
import { SignedOut } from "./pages/SignedOut.tsx";
import { SpendingPage } from "./pages/spending/SpendingPage.tsx";
import { WorkPage } from "./pages/work/WorkPage.tsx";

const SKIPPED_REPO = "drover.skipped-repository";

export function App({ signInProblem }: { signInProblem: string | undefined }): ReactNode {
  const { data: status, error } = useApi("GET /status", {});
  if (isSignedOut(error) || (error && !status))
    return <SignedOut problem={signInProblem ?? (isSignedOut(error) ? undefined : error?.message)} />;
  return status && <Console status={status} />;
}

function Console({ status }: { status: Status }): ReactNode {
  const isLive = useLive();
  const [hasSkipped, setHasSkipped] = useState(() => localStorage.getItem(SKIPPED_REPO) !== null);
  const skip = (): void => {
    localStorage.setItem(SKIPPED_REPO, "yes");
    setHasSkipped(true);
  };
  const isFirstRun = status.person.isOwner && (!status.model || (status.repos.length === 0 && !hasSkipped));
  return (
    <div className="app">
      <a className="skip-link" href="#main">
        Skip to the content
      </a>
      <Header status={status} isLive={isLive} problems={isFirstRun && !status.model ? [] : status.problems} />
      <Switch>
        <Route path="/">{isFirstRun ? <FirstRun status={status} onSkip={skip} /> : <Home status={status} />}</Route>
        <Route path="/work/:id">{({ id }) => <WorkPage key={id} id={id} />}</Route>
        <Route path="/objects/:id">{({ id }) => <ObjectPage id={id} />}</Route>
        <Route path="/spending">
          <SpendingPage />
        </Route>
        <Route>
          <main id="main" className="page">
            <h1>Not found</h1>
            <Problem error={new Error("There is no such page.")} />
          </main>
        </Route>
      </Switch>
    </div>
  );
}
