import { type ReactNode, useEffect, useRef } from "react";
import { Route, Switch } from "wouter";
import { SIGNED_IN_PATH } from "../../src/core/api/pages.ts";
import { isSignedOut, type Status, useApi } from "./api.ts";
import { Header } from "./components/Header.tsx";
import { Problem } from "./components/Problem.tsx";
import { useLive } from "./live.ts";
import { AheadPage } from "./pages/AheadPage.tsx";
import { ConnectionsPage } from "./pages/connections/ConnectionsPage.tsx";
import { SignedInPage } from "./pages/connections/SignedInPage.tsx";
import { FirstRun } from "./pages/first-run/FirstRun.tsx";
import { useFirstRun } from "./pages/first-run/use-first-run.ts";
import { Home } from "./pages/home/Home.tsx";
import { LearnPage } from "./pages/LearnPage.tsx";
import { MemoryPage } from "./pages/memory/MemoryPage.tsx";
import { ObjectPage } from "./pages/ObjectPage.tsx";
import { ReviewPage } from "./pages/review/ReviewPage.tsx";
import { SearchPage } from "./pages/SearchPage.tsx";
import { SignedOut } from "./pages/SignedOut.tsx";
import { SpendingPage } from "./pages/spending/SpendingPage.tsx";
import { TeamPage } from "./pages/team/TeamPage.tsx";
import { TimersPage } from "./pages/timers/TimersPage.tsx";
import { WatchdogPage } from "./pages/WatchdogPage.tsx";
import { WhyPage } from "./pages/why/WhyPage.tsx";
import { WorkPage } from "./pages/work/WorkPage.tsx";
import { WorksPage } from "./pages/works/WorksPage.tsx";

export function App({ signInProblem }: { signInProblem: string | undefined }): ReactNode {
  const { data: status, error } = useApi("GET /status", {});
  const isStillTheSame = useSamePerson(status?.person.id);
  if (isSignedOut(error)) return <SignedOut problem={signInProblem} />;
  if (error && !status) return <Unreachable error={error} />;
  return status && isStillTheSame && <Console status={status} signInProblem={signInProblem} />;
}

/** Tabs share a cookie, so a link opened in another can change who this is. Nothing that was loaded before may stay. */
function useSamePerson(person: string | undefined): boolean {
  const first = useRef(person);
  first.current ??= person;
  const isSame = first.current === person;
  useEffect(() => {
    if (isSame) return;
    // Unsent words are kept there.
    sessionStorage.clear();
    location.reload();
  }, [isSame]);
  return isSame;
}

function Unreachable({ error }: { error: Error }): ReactNode {
  return (
    <main className="page narrow centred">
      <h1>Drover does not answer</h1>
      <Problem error={error} />
      <button type="button" onClick={() => location.reload()}>
        Try again
      </button>
    </main>
  );
}

function Console({ status, signInProblem }: { status: Status; signInProblem: string | undefined }): ReactNode {
  const isLive = useLive();
  const firstRun = useFirstRun(status);
  const problems = [
    ...(signInProblem ? [`${signInProblem} You are still signed in as ${status.person.id}.`] : []),
    ...(firstRun.step === "model" ? [] : status.problems),
  ];
  return (
    <div className="app">
      <a className="skip-link" href="#main">
        Skip to the content
      </a>
      <Header status={status} isLive={isLive} problems={problems} />
      <Switch>
        <Route path="/">
          {firstRun.step ? (
            <FirstRun status={status} step={firstRun.step} onLeave={firstRun.leave} />
          ) : (
            <Home status={status} />
          )}
        </Route>
        <Route path="/work/:id">{({ id }) => <WorkPage key={id} id={id} />}</Route>
        <Route path="/review/:id?">
          <ReviewPage status={status} />
        </Route>
        <Route path="/work">
          <WorksPage status={status} />
        </Route>
        <Route path="/objects/:id">{({ id }) => <ObjectPage key={id} id={id} />}</Route>
        <Route path="/why">
          <WhyPage status={status} />
        </Route>
        <Route path="/team">
          <TeamPage status={status} />
        </Route>
        <Route path="/search">
          <SearchPage />
        </Route>
        <Route path="/memory">
          <MemoryPage />
        </Route>
        <Route path="/timers">
          <TimersPage />
        </Route>
        <Route path="/learn">
          <LearnPage />
        </Route>
        <Route path="/ahead">
          <AheadPage />
        </Route>
        {status.person.isOwner && (
          <Route path="/watchdog">
            <WatchdogPage status={status} />
          </Route>
        )}
        {status.person.isOwner && (
          <Route path="/connections">
            <ConnectionsPage />
          </Route>
        )}
        {status.person.isOwner && (
          <Route path={SIGNED_IN_PATH}>
            <SignedInPage />
          </Route>
        )}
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
