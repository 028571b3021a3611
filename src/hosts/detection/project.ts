/** A checkout, as far as finding its commands needs it. */
export interface Project {
  /** The text of a file, if there is one. */
  read(path: string): string | undefined;
  /** The names in a folder. */
  list(folder: string): string[];
  /** Whether the user has this program. */
  has(program: string): boolean;
}

/** What one language's tools need and offer. */
export interface Ecosystem {
  setup?: string;
  /** The first runs its tests. */
  checks: string[];
}
