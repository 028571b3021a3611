// What GitHub lets only its GraphQL API do.
import { z } from "zod";
import { repoPath } from "../forges/addresses.ts";
import type { Api } from "../forges/api.ts";
import type { Pull } from "../forges/shapes.ts";

const THREADS = `query ReviewThreads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}`;

export const PageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });

const Thread = z.object({
  id: z.string(),
  isResolved: z.boolean(),
  comments: z.object({ nodes: z.object({ fullDatabaseId: z.string().nullable() }).array() }),
});
const Threads = z
  .object({
    repository: z.object({
      pullRequest: z.object({ reviewThreads: z.object({ pageInfo: PageInfo, nodes: Thread.array() }) }),
    }),
  })
  .transform(({ repository }) => repository.pullRequest.reviewThreads);

export async function resolveThread(api: Api, repo: string, number: number, first: number): Promise<void> {
  const [owner, name] = repo.split("/");
  let after: string | null = null;
  do {
    const page: z.infer<typeof Threads> = await api.graphql(repoPath(repo), Threads, THREADS, {
      owner,
      name,
      number,
      after,
    });
    const thread = page.nodes.find(({ comments }) => comments.nodes[0]?.fullDatabaseId === String(first));
    if (thread?.isResolved) return;
    if (thread) return mutate(api, repo, "resolveReviewThread", { threadId: thread.id });
    after = page.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
  } while (after);
}

export function setDraft(api: Api, repo: string, pull: Pull, isDraft: boolean): Promise<void> {
  const name = isDraft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
  return mutate(api, repo, name, { pullRequestId: pull.node_id });
}

export async function mutate(api: Api, repo: string, name: string, input: object): Promise<void> {
  const type = `${name.charAt(0).toUpperCase()}${name.slice(1)}Input`;
  const mutation = `mutation($input: ${type}!) { ${name}(input: $input) { clientMutationId } }`;
  await api.graphql(repoPath(repo), z.unknown(), mutation, { input });
}
