// What a file is for, by its path. Pure.

export function isTest(path: string): boolean {
  return (
    /(^|[/._-])(tests?|specs?|fixtures?|testdata|snapshots?|snap)([/._-]|$)/i.test(path) ||
    /[a-z]Tests?\.\w+$/.test(path)
  );
}

export function isProse(path: string): boolean {
  return /\.(md|rst|adoc)$|(^|\/)(docs?\/.*\.txt|changelog|changes|history|license|readme)(\.txt)?$/i.test(path);
}

export function isLockFile(path: string): boolean {
  return /[.-]lock(\.\w+)?$|go\.sum$/.test(path);
}

/** It declares a project's dependencies. */
export function isManifest(path: string): boolean {
  return /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|requirements[^/]*\.txt|go\.mod|Cargo\.toml|Gemfile|pom\.xml)$/.test(
    path,
  );
}
