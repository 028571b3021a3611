import { defineConfig } from "vitest/config";

// Whole flows run twice, once on each database.
const flows = (database: string) => ({
  test: {
    name: database,
    include: ["test/flows/**/*.test.ts"],
    provide: { database },
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 60_000 } },
      flows("embedded"),
      flows("postgres"),
    ],
  },
});
