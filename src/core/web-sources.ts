// The sites whose pages the owner trusts, such as a library's documentation.

import { text } from "./config-values.ts";

const REMEDY = "must be a site or a part of one, such as docs.python.org or https://react.dev/reference";

export const webSource = text.transform((typed, context) => {
  const url = URL.parse(/^\w+:\/\//.test(typed) ? typed : `https://${typed}`);
  const path = url?.pathname.replace(/\/(\*+|index\.html)?$/, "");
  const isPlain =
    url && /^https?:$/.test(url.protocol) && !/[*\s]/.test(url.host + path) && !url.username && !url.search;
  if (!isPlain) context.addIssue(REMEDY);
  return `${url?.origin}${path}/`;
});

export function isUnderSource(address: string, sources: string[]): boolean {
  const url = URL.parse(address);
  // A server may take an encoded slash or a parameter for a step out of the folder.
  if (!url || /%2f|%5c|%25|;/i.test(url.pathname)) return false;
  return sources.some((source) => `${url.origin}${url.pathname}/`.startsWith(source));
}
