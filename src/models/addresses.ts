// Classifies a host as loopback or local by its name alone, with no DNS look-up.
import { BlockList, isIP } from "node:net";

const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** A URL writes an IPv6 address in brackets. */
export const withoutBrackets = (host: string) => host.replace(/^\[|\]$/g, "");

/** Whether the host is an IP address in one of these ranges. Each is an address, with or without `/bits`. */
export function isInRanges(host: string, ...ranges: string[]): boolean {
  const address = withoutBrackets(host);
  if (!isIP(address)) return false;
  // One at a time, since Node is slow to read its first IPv6 address, and an earlier range often settles it.
  return ranges.some((range) => {
    const [start = "", bits] = range.split("/");
    const allBits = isIP(start) === 6 ? 128 : 32;
    if (!isIP(start) || !/^\d+$/.test(bits ?? "0") || Number(bits ?? 0) > allBits) return false;
    const list = new BlockList();
    list.addSubnet(start, Number(bits ?? allBits), familyOf(start));
    return list.check(address, familyOf(address));
  });
}

export const isLoopback = (host: string): boolean =>
  /(^|\.)localhost\.?$/.test(host) || isInRanges(host, "127.0.0.0/8", "::1", "0.0.0.0", "::");

/** On this machine or its own network. */
export const isLocal = (host: string): boolean =>
  isLoopback(host) ||
  /^[\w-]+$|\.(local|lan|internal|home\.arpa)$/.test(host) ||
  isInRanges(host, "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7");
