// Decides how a page's host is reached, and refuses a private one.
import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import ipaddr from "ipaddr.js";
import type { Environment } from "../../config/home.ts";
import { isInRanges, isLocal, withoutBrackets } from "../../models/addresses.ts";
import { proxyFor } from "../../models/proxy.ts";
import { listsHost } from "../hosts.ts";

/** Clash, Surge and sing-box answer look-ups from this range, and connect by the name that an address stands for. */
const FAKE_IP_RANGE = "198.18.0.0/15";
/** If this name is in that range too, the range is a proxy's and not a real network. It is only looked up. */
const KNOWN_PUBLIC_NAME = "example.com";
/** Behind a proxy, local DNS may never answer. */
const PROXIED_LOOKUP_MS = 3000;
/** A resolver that blocks a name answers with an address of these kinds, which no other machine has. */
const SINKHOLE_RANGES = ["loopback", "unspecified", "reserved", "teredo", "multicast", "broadcast"];

export interface Network {
  allowHosts: string[];
  env: Environment;
  resolve?(host: string): Promise<LookupAddress[]>;
}

/** A direct connection goes to the addresses that were checked, with no second look-up. */
export type Route = { proxy: URL } | { addresses: LookupAddress[] };

const rangeOf = (address: string) => ipaddr.process(address).range();
export const isPublicAddress = (address: string): boolean => rangeOf(address) === "unicast";

const isPublic = ({ address }: LookupAddress) => isPublicAddress(address);
const isFake = ({ address }: LookupAddress) => isInRanges(address, FAKE_IP_RANGE);
const isSinkhole = (one: LookupAddress) => !isFake(one) && SINKHOLE_RANGES.includes(rangeOf(one.address));

const refusal = (host: string, why = "is a loopback, private or link-local address") =>
  new Error(`${host} ${why}. The user can list it in tools.web.fetch.allowHosts.`);

/** Only the proxy learns the real address. A local service is rarely on port 80, and lacks a public name's certificate. */
function requireSafeUnseen({ host, port, protocol }: URL, name: string): void {
  if (isLocal(name)) throw refusal(name);
  if (protocol === "http:" && port)
    throw refusal(host, "cannot be checked behind the proxy, so plain HTTP is allowed only on port 80");
}

export async function routeTo(url: URL, network: Network): Promise<Route> {
  const { allowHosts, env, resolve = (name: string) => lookup(name, { all: true }) } = network;
  const host = withoutBrackets(url.hostname);
  const name = host.replace(/\.+$/, "");
  const isListed = [host, url.hostname, url.host].some((one) => listsHost(allowHosts, one));
  const proxy = proxyFor(url, env);
  const tryResolve = (one: string) =>
    Promise.race([resolve(one).catch(() => []), sleep<LookupAddress[]>(PROXIED_LOOKUP_MS, [], { ref: false })]);

  const family = isIP(host);
  const addresses = family ? [{ address: host, family }] : await (proxy ? tryResolve : resolve)(host);
  const routeBy = (checked: LookupAddress[]) => (proxy ? { proxy } : { addresses: checked });
  if (addresses.length > 0 && addresses.every(isPublic)) return routeBy(addresses);

  // The IPv6 address that comes with a fake one is as fake, and looks private. It is left out.
  const fakes = family ? [] : addresses.filter(isFake);
  const isFakeIp = fakes.length > 0 && (await tryResolve(KNOWN_PUBLIC_NAME)).some(isFake);
  if (isFakeIp || addresses.length === 0) {
    if (!isListed) requireSafeUnseen(url, name);
    return routeBy(fakes);
  }
  // The name is blocked here, or really is this machine's. The certificate of a public site tells the two apart.
  const mayBeBlocked = !family && !isLocal(name) && addresses.every((one) => isPublic(one) || isSinkhole(one));
  if (proxy && mayBeBlocked && url.protocol === "https:" && !url.port) return { proxy };
  if (isListed) return { addresses };
  throw refusal(host);
}
