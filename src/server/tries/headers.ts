// What a try's server is told of a request, and what a browser is told of its answer. Pure.

import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";

export interface Sides {
  /** As the browser knows the server. */
  outer: string;
  /** As it knows itself. Development servers refuse any other name. */
  inner: string;
}

/** It lets a browser in. The server can neither read nor set it. */
const COOKIE = "drover-try";
const IS_OURS = new RegExp(`^\\s*(__Host-)?${COOKIE}\\s*=`, "i");

const OF_ONE_HOP = /^(connection|keep-alive|upgrade|te|trailer|proxy-.*)$/;
/** What a proxy in front says of the person. */
const FROM_PROXIES = /^(forwarded|x-forwarded-.*|x-real-ip|x-auth-request-.*|remote-.*|cf-.*|tailscale-.*)$/;
/** These would outlast the try, reach beyond its origin, or give orders to a proxy in front. */
const NOT_FOR_IT_TO_SAY =
  /^(alt-svc|strict-transport-security|clear-site-data|content-security-policy.*|nel|report-to|reporting-endpoints|access-control-.*|x-accel-.*|x-sendfile|(.*-)?cache-control|surrogate-control|transfer-encoding)$/;

export const GUARDS = {
  "cache-control": "no-store",
  // Even Drover's own words there need one, or a page could open them and act from that window.
  "content-security-policy": "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  // It gets no hold of the console's window, nor of any other site's.
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
};

export function cookieFor(origin: URL, secret: string, seconds: number): string {
  const cookie = `${COOKIE}=${secret}; Path=/; HttpOnly; SameSite=Lax; Max-Age=${seconds}`;
  return origin.protocol === "https:" ? `__Host-${cookie}; Secure` : cookie;
}

/** Several, if a page has set one of that name too. */
export function secretsIn({ cookie = "" }: IncomingHttpHeaders): string[] {
  return cookie.split(";").flatMap((each) => (IS_OURS.test(each) ? each.replace(IS_OURS, "").trim() : []));
}

export function toServer(headers: IncomingHttpHeaders, { outer, inner }: Sides): OutgoingHttpHeaders {
  const cookies = headers.cookie?.split(/;\s*/).filter((each) => !IS_OURS.test(each));
  return keep(
    {
      ...headers,
      host: new URL(inner).host,
      origin: headers.origin?.replace(outer, inner),
      referer: headers.referer?.replace(outer, inner),
      cookie: cookies?.join("; ") || undefined,
    },
    FROM_PROXIES,
  );
}

export function toBrowser(
  headers: IncomingHttpHeaders,
  { outer, inner }: Sides,
  isTainted: boolean,
): OutgoingHttpHeaders {
  const cookies = headers["set-cookie"]?.filter((each) => !IS_OURS.test(each));
  const location = URL.parse(headers.location ?? "");
  return {
    ...keep(
      {
        ...headers,
        location: location?.origin === inner ? location.href.replace(inner, outer) : headers.location,
        "set-cookie": cookies?.map((each) => each.replace(/;\s*domain\s*=[^;]*/gi, "")),
      },
      NOT_FOR_IT_TO_SAY,
    ),
    ...GUARDS,
    "content-security-policy": policyFor(outer, isTainted),
  };
}

/** Keeps it from calling whatever else listens on the person's machine or network. Drover's API does not rely on this. */
function policyFor(origin: string, isTainted: boolean): string {
  const own = "'self' data: blob:";
  return [
    `default-src ${own} 'unsafe-inline' 'unsafe-eval'${isTainted ? "" : " https:"}`,
    `connect-src ${own} ${origin.replace(/^http/, "ws")}`,
    `frame-src ${own}`,
    "object-src 'none'",
    "form-action 'self'",
    "frame-ancestors 'self'",
  ].join("; ");
}

function keep(headers: OutgoingHttpHeaders, unwanted: RegExp): OutgoingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).filter(
      ([name, value]) => value !== undefined && !OF_ONE_HOP.test(name) && !unwanted.test(name),
    ),
  );
}
