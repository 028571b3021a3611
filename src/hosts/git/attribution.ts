// Whose commits they are. At delivery each bears the stated author, and the user if they asked for it. It is signed if the user signs.
// Only the labels can change here: every tree stays the one that was checked.

import type { Author } from "../../core/repos.ts";
import { splitAtNul } from "../system/program.ts";
import { commitAt, git, userGit } from "./git.ts";
import { identityIn } from "./repository.ts";
import { askConfig } from "./settings.ts";

const SIGNING_TIMEOUT_SECONDS = 120;

export interface Attribution {
  author: Author;
  /** The requester is the one whose git identity this machine has. Drover knows nobody else's. */
  isForUser: boolean;
  /** Commits that a person made, which keep their own author. */
  byPerson: string[];
  /** Commits that are on the remote, where nothing may change. */
  pushed: string[];
  /** What earlier deliveries turned each commit into, so that a follow-up adds to the branch. Added to here. */
  relabelled: Record<string, string>;
}

export function coAuthorTrailer({ name, email }: Author): string {
  return `Co-authored-by: ${name} <${email}>`;
}

/** Returns the commit to put on the branch. `repo`, the user's, must already have the commits. */
export async function relabel(
  repo: string,
  results: string,
  range: string,
  attribution: Attribution,
): Promise<string | undefined> {
  const { author, isForUser, byPerson, pushed, relabelled } = attribution;
  const user = await identityIn(repo);
  const requester = isForUser && user;
  const signs = (await askConfig(repo, ["--type=bool", "commit.gpgSign"])) === "true";
  // A signature counts only when the committer is the key's owner.
  const committer = (signs && user) || author;
  // History that was merged in from elsewhere stays as it is.
  const notOurs = [
    "--ignore-missing",
    "--not",
    ...pushed,
    "--tags",
    "--remotes",
    "--exclude=drover[/-]*",
    "--branches",
  ];
  const commits = await labelsOf(repo, [range, ...notOurs]);

  for (const { commit, parentList, name, email, date, committed, message } of commits) {
    if (relabelled[commit] && (await commitAt(repo, relabelled[commit]))) continue;
    const parents = parentList.split(" ").filter(Boolean);
    const isPersons = byPerson.includes(commit);
    const trailer =
      requester && !isPersons && !message.includes(coAuthorTrailer(requester)) && coAuthorTrailer(requester);
    const keepsAuthor = isPersons || (name === author.name && email === author.email);
    if (!signs && !trailer && keepsAuthor && parents.every((parent) => (relabelled[parent] ?? parent) === parent)) {
      relabelled[commit] = commit;
      continue;
    }
    const writer = isPersons ? { name, email } : author;
    const parentOptions = parents.flatMap((parent) => ["-p", relabelled[parent] ?? parent]);
    relabelled[commit] = await userGit(
      repo,
      ["commit-tree", ...(signs ? ["-S"] : []), ...parentOptions, `${commit}^{tree}`],
      {
        input: `${trailer ? await git(results, ["interpret-trailers", "--no-divider", "--trailer", trailer], { input: `${message}\n` }) : message}\n`,
        timeoutSeconds: SIGNING_TIMEOUT_SECONDS,
        env: {
          GIT_AUTHOR_NAME: writer.name,
          GIT_AUTHOR_EMAIL: writer.email,
          GIT_AUTHOR_DATE: date,
          GIT_COMMITTER_NAME: committer.name,
          GIT_COMMITTER_EMAIL: committer.email,
          // So that a delivery which is made again on another node gives the same commits.
          GIT_COMMITTER_DATE: committed,
        },
      },
    );
  }
  return relabelled[commits.at(-1)?.commit ?? ""];
}

type Labels = Record<"commit" | "parentList" | "name" | "email" | "date" | "committed" | "message", string>;

/** Parents come first. Unlike `git log`, this follows none of the user's tastes in how commits are shown. */
async function labelsOf(repo: string, selection: string[]): Promise<Labels[]> {
  const format = ["--encoding=UTF-8", "--format=%H%n%P%n%an%n%ae%n%aI%n%cI%n%B%x00"];
  const listing = await userGit(repo, ["rev-list", "--reverse", "--topo-order", ...format, ...selection]);
  return splitAtNul(listing).map((entry) => {
    // Git puts a heading of its own above each.
    const fields = entry.trimStart().split("\n").slice(1);
    const [commit = "", parentList = "", name = "", email = "", date = "", committed = "", ...rest] = fields;
    return { commit, parentList, name, email, date, committed, message: rest.join("\n").trimEnd() };
  });
}
