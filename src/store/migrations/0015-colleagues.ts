// What Drover keeps of the people and bots on a forge.

export const statements: string[] = [];
