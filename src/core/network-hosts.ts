// The hosts that a sandbox can be let through to, as people write them and as its proxy takes them. Pure.

export type ReadHost = { address: string } | { problem: string };

const NOT_A_HOST = "must be a host, such as example.com, example.com:8443 or *.example.com";
const USUAL_PORTS: Record<string, string> = { http: "80", https: "443" };
const PARTS = /^(?:(?:\w+\+)?(\w+):\/\/(?:[^/]*@)?)?([^/?#:@]+)(?::(\d+))?([/?#].*)?$/;
const IPV4 = /^\d+(\.\d+){3}$/;

/** Takes a name, a name and a port, or a URL. The address is `host:port`, in lower case and ASCII. */
export function readHost(typed: string): ReadHost {
  if (/\[[\da-f:.]+\]|^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(typed))
    return { problem: "is an IPv6 address. Give the host's name, or its IPv4 address" };
  const [, scheme, written = "", given, path = ""] = PARTS.exec(typed) ?? [];
  const name = decodeURIComponent(URL.parse(`https://${written}`)?.hostname ?? "").replace(/\.$/, "");
  // A URL reads `8080` and `10.1` as addresses too.
  if (!/^(\*\.)?[\w-]+(\.[\w-]+)*$/.test(name) || (IPV4.test(name) && name !== written)) return { problem: NOT_A_HOST };
  if (IPV4.test(name) && !scheme && /^\/\d+$/.test(path))
    return { problem: "is a range of addresses. List each host or address" };
  if (/^\*\.[^.]+$/.test(name))
    return { problem: "opens too much. Put a whole domain after the *, as in *.example.com" };
  const port = Number(given ?? USUAL_PORTS[scheme?.toLowerCase() ?? "https"]);
  if (!(port >= 1 && port <= 65_535)) return { problem: `needs a port from 1 to 65535, as in ${name}:8443` };
  if (!name.includes(".") && name !== "localhost")
    return {
      problem: `has no dot, and the sandbox's proxy lets no such name through. Use its full name, such as ${name}.example.com, or its IP address`,
    };
  return { address: `${name}:${port}` };
}

/** Why the proxy cannot open this `host:port` just as it is written, if it cannot. */
export function problemWithAddress(address: string): string | undefined {
  const read = readHost(address);
  if ("problem" in read) return read.problem;
  return read.address === address ? undefined : `must be written as ${read.address}`;
}
