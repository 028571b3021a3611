// What a file is for, by its path. Pure.

export function isTest(path: string): boolean {
  return /(^|[/._-])(tests?|specs?|fixtures?)([/._-]|$)/i.test(path) || /[a-z]Tests?\.\w+$/.test(path);
}

export function isProse(path: string): boolean {
  return /\.(md|rst|adoc)$|(^|\/)(docs?\/|changelog|changes$|history$)/i.test(path);
}

export function isLockFile(path: string): boolean {
  return /[.-]lock(\.\w+)?$|go\.sum$/.test(path);
}
