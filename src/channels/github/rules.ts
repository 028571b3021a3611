// What a branch demands. GitHub keeps that in two places: its protection, and the rulesets that apply to it.
import { z } from "zod";
import { repoPath } from "../forges/addresses.ts";
import { type Api, unless } from "../forges/api.ts";

const Rule = z.object({
  type: z.string(),
  parameters: z
    .object({
      allowed_merge_methods: z.string().array().optional(),
      required_status_checks: z.object({ context: z.string() }).array().optional(),
    })
    .optional(),
});

const Branch = z.object({
  protection: z
    .object({
      required_status_checks: z
        .object({ enforcement_level: z.string().optional(), contexts: z.string().array() })
        .optional(),
    })
    .optional(),
});

export function rulesOf(api: Api, repo: string, branch: string): Promise<z.infer<typeof Rule>[]> {
  const path = `${repoPath(repo)}/rules/branches/${encodeURIComponent(branch)}`;
  // A plan without rulesets refuses the question.
  return api.all(path, Rule.array()).catch(unless(["not_found", "forbidden"], []));
}

/** By name, which for Actions is the job's. Empty also if a rule requires whole workflows, whose jobs it does not name. */
export async function requiredChecks(api: Api, repo: string, branch: string): Promise<string[]> {
  const rules = await rulesOf(api, repo, branch);
  if (rules.some(({ type }) => type === "workflows")) return [];
  const { protection } = await api.get(`${repoPath(repo)}/branches/${encodeURIComponent(branch)}`, Branch);
  const classic = protection?.required_status_checks;
  return [
    ...(classic && classic.enforcement_level !== "off" ? classic.contexts : []),
    ...rules.flatMap(({ parameters }) => parameters?.required_status_checks ?? []).map(({ context }) => context),
  ];
}
