// What Drover keeps of the people and bots on a forge.

export const statements: string[] = ["alter table members add column trusted_until timestamptz"];
