import { BlockList, isIPv6 } from "node:net";

const RANGES = [
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "::/96",
  "fc00::/7",
  "fe80::/10",
];
const familyOf = (address: string) => (isIPv6(address) ? "ipv6" : "ipv4");

const PRIVATE = new BlockList();
for (const range of RANGES) {
  const [address = "", bits] = range.split("/");
  PRIVATE.addSubnet(address, Number(bits), familyOf(address));
}

/** Whether an IP address is of this machine or its own network. A name is not. */
export function isPrivateAddress(address: string): boolean {
  return PRIVATE.check(address, familyOf(address));
}
