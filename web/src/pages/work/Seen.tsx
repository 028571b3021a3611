import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, pathOf, useAction, useApi, type WorkDetail } from "../../api.ts";
import { Anchor } from "../../components/Anchor.tsx";
import { Problem } from "../../components/Problem.tsx";

type File = WorkDetail["files"][number];

/** What code has taken of the base and of the commit, side by side. */
export function BeforeAndAfter({ work: { id, files } }: { work: WorkDetail }): ReactNode {
  const afters = files.filter(({ taken }) => taken?.side === "after");
  if (afters.length === 0) return null;
  return (
    <section aria-label="Before and after">
      <h2>
        Before and after <span className="quiet">captured by Drover, in fresh checkouts</span>
      </h2>
      {afters.map((after) => {
        const before = files.find(({ taken }) => taken?.side === "before" && taken.number === after.taken?.number);
        return (
          <div key={`${after.taken?.commit} ${after.path} ${after.bytes}`} className="pair">
            {before ? (
              <Side id={id} file={before} />
            ) : (
              <p className="quiet">Drover could not capture the base commit.</p>
            )}
            <Side id={id} file={after} />
          </div>
        );
      })}
    </section>
  );
}

function Side({ id, file }: { id: string; file: File }): ReactNode {
  const { path, caption, taken, isImage } = file;
  // A browser would go on showing an earlier commit's picture from the same address.
  const address = pathOf("GET /work/:id/files/:path", { params: { id, path }, query: { of: taken?.commit } });
  return (
    <figure>
      <figcaption className="quiet">{caption}</figcaption>
      {isImage ? (
        <a href={address}>
          <img src={address} alt={`Download the picture. ${caption}`} loading="lazy" />
        </a>
      ) : (
        <Output id={id} file={file} />
      )}
    </figure>
  );
}

function Output({ id, file }: { id: string; file: File }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["output", id, file],
    queryFn: async () => (await api("GET /work/:id/files/:path", { params: { id, path: file.path } })).text(),
    staleTime: "static",
  });
  return error ? <Problem error={error} /> : <pre>{data}</pre>;
}

export function TryIt({ work: { id, commit } }: { work: WorkDetail }): ReactNode {
  const { data: { command, running } = {} } = useApi("GET /work/:id/try", { params: { id } });
  const starting = useAction(async () => {
    const { url } = await api("POST /work/:id/try", { params: { id } });
    // That page must get no hold of this one.
    window.open(url, "_blank", "noopener,noreferrer");
    return url;
  });
  const ending = useAction(() => api("DELETE /work/:id/try", { params: { id } }));
  if (!command && !running) return null;
  return (
    <section aria-label="Try it">
      <div className="actions trying">
        {command && (
          <button type="button" disabled={starting.isPending} onClick={() => starting.mutate()}>
            Try it
          </button>
        )}
        {running && (
          <button type="button" disabled={ending.isPending} onClick={() => ending.mutate()}>
            End the try
          </button>
        )}
        <span className="quiet" role="status">
          {running ? (
            <>
              {running.commit === commit ? "Its server" : "An earlier commit's server"} runs until{" "}
              {new Date(running.until).toLocaleTimeString([], { timeStyle: "short" })}.{" "}
              {starting.data && <Anchor href={starting.data}>Open it</Anchor>}
            </>
          ) : (
            <>
              Runs <code>{command}</code> in a sandbox.
            </>
          )}
        </span>
      </div>
      <p className="quiet">These pages run the change's own code, so do not type a real password into them.</p>
      <Problem error={starting.error ?? ending.error} />
    </section>
  );
}
