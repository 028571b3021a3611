// Posts that are rewritten as their work goes on.

export const statements: string[] = [];
