import { type ReactNode, useEffect, useState } from "react";
import { APP_STATE_PREFIX, type AppStanding } from "../../../../src/core/api/github-app-routes.ts";
import { api, useAction, useApi } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";

export function GitHubApp(): ReactNode {
  const { data: standing, error } = useApi("GET /github-app", {});
  const [answer] = useState(answerFromGitHub);
  const finishing = useAction((body: { state: string; code: string }) => api("POST /github-app", { body }));
  const { mutate: finish } = finishing;
  useEffect(() => {
    if (!answer || !answerFromGitHub()) return;
    // The code is as good as the App's key, so it stays out of the history.
    history.replaceState(null, "", location.pathname);
    finish(answer);
  }, [answer, finish]);

  return (
    <section aria-labelledby="github">
      <h2 id="github">GitHub</h2>
      <Problem error={error ?? finishing.error} />
      {finishing.isError && answer && (
        <button type="button" onClick={() => finish(answer)}>
          Try again
        </button>
      )}
      {finishing.isPending ? <p role="status">Fetching the App's key…</p> : standing && <Standing {...standing} />}
    </section>
  );
}

function answerFromGitHub(): { state: string; code: string } | undefined {
  const { state, code } = Object.fromEntries(new URLSearchParams(location.search));
  return state?.startsWith(APP_STATE_PREFIX) && code ? { state, code } : undefined;
}

function Standing(standing: AppStanding): ReactNode {
  const { isGiven, app } = standing;
  if (isGiven) return <p>Drover has its login for GitHub from its environment.</p>;
  if (!app) return <CreateApp {...standing} />;
  return (
    <>
      <div className="card form">
        <p>
          Drover runs as the App <strong>{app.name}</strong>. It sees the repositories on which you install it.
        </p>
        <p>
          <a href={app.installUrl} target="_blank" rel="noreferrer">
            Install it on GitHub
          </a>
        </p>
        <p className="quiet">
          Then give Drover a repository's address in the chat. To link your GitHub account, run <code>drover link</code>
          , and post what it prints as a comment.
        </p>
      </div>
      <details>
        <summary>Replace it with a new App</summary>
        <CreateApp {...standing} />
      </details>
    </>
  );
}

function CreateApp({ url, publicUrl }: AppStanding): ReactNode {
  const beginning = useAction(async (form: FormData) => {
    const field = (name: string): string | undefined => String(form.get(name) ?? "").trim() || undefined;
    const body = {
      name: field("name") ?? "",
      organisation: field("organisation"),
      url: field("url"),
      takesWebhooks: form.has("webhooks"),
      mayChangeWorkflows: form.has("workflows"),
    };
    location.assign((await api("POST /github-app/drafts", { body })).path);
  });
  return (
    <form
      className="card form"
      onSubmit={(event) => {
        event.preventDefault();
        beginning.mutate(new FormData(event.currentTarget));
      }}
    >
      <label>
        The App's name, which nobody else on GitHub may have
        <input name="name" required maxLength={34} placeholder="acme-drover" />
      </label>
      <label>
        Organisation, unless the repositories are in your personal account
        <input name="organisation" placeholder="acme" />
      </label>
      <label>
        Address, only for GitHub Enterprise
        <input name="url" type="url" defaultValue={url} placeholder="https://github.example.com" />
      </label>
      <fieldset className="choices">
        <legend>Options</legend>
        {publicUrl && (
          <label>
            <input name="webhooks" type="checkbox" />
            GitHub can reach {publicUrl}, so use webhooks
          </label>
        )}
        <label>
          <input name="workflows" type="checkbox" />
          Let it change workflows, which can read your secrets
        </label>
      </fieldset>
      <p className="quiet">
        Without webhooks Drover polls, which needs no public address. The App's key is kept encrypted in the database.
      </p>
      <Problem error={beginning.error} />
      <div className="actions">
        <button type="submit" className="primary" disabled={beginning.isPending}>
          Create the App on GitHub
        </button>
      </div>
    </form>
  );
}
