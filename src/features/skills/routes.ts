import { OWNER } from "../../core/authority.ts";
import type { Home } from "../../core/home.ts";
import type { FeatureHandlers } from "../api.ts";
import { removeSkill, savedSkills } from "./procedures.ts";
import { skillFoldersOf, skillsIn } from "./skills.ts";

export const skillRoutes = (home: Home): FeatureHandlers => ({
  async "GET /skills"({ transact }) {
    const saved = (await transact(savedSkills)).map(({ name, description, repo }) => ({
      name,
      description,
      from: `saved for ${repo}`,
    }));
    const inFolders = skillsIn(skillFoldersOf(home, OWNER.id));
    return {
      items: [...saved, ...inFolders.map(({ name, description, file }) => ({ name, description, from: file }))],
    };
  },
  "DELETE /skills/:name": ({ params, transact }) => transact((tx) => removeSkill(tx, params.name)).then(() => ({})),
});
