import ipaddr from "ipaddr.js";
import { EnvHttpProxyAgent, Pool, type Dispatcher } from "undici";
import { KeelsonError } from "../../../engine/errors.ts";

const variable = (name: string) => (process.env[name.toLowerCase()] || process.env[name] || "").trim();

function proxyIn(name: string): string {
  const value = variable(name);
  const url = value === "" || value.includes("://") ? value : `http://${value}`;
  // The value may hold a password, so the error leaves it out.
  if (url && !URL.canParse(url)) throw new KeelsonError(`${name} is not a URL, such as http://proxy:3128`);
  return url;
}

/** undici matches names, but not the ranges that a cluster's NO_PROXY is full of. */
function isInRange(hostname: string, entry: string): boolean {
  const host = hostname.replace(/^\[|\]$/g, "");
  if (!ipaddr.isValid(host) || !ipaddr.isValidCIDR(entry)) return false;
  const [address, range] = [ipaddr.parse(host), ipaddr.parseCIDR(entry)];
  return address.kind() === range[0].kind() && address.match(range);
}

const dispatchers = new Map<string, Dispatcher>();

/** The way to `url` that HTTP_PROXY, HTTPS_PROXY and NO_PROXY ask for. */
export function dispatcherFor(url: URL, silenceMs: number): Dispatcher {
  const noProxy = variable("NO_PROXY");
  const isDirect = noProxy.split(/[,\s]/).some((entry) => entry === "*" || isInRange(url.hostname, entry));
  const route = {
    httpProxy: proxyIn("HTTP_PROXY"),
    httpsProxy: proxyIn("HTTPS_PROXY"),
    noProxy: isDirect ? "*" : noProxy,
  };
  const key = JSON.stringify([route, silenceMs]);
  const dispatcher =
    dispatchers.get(key) ??
    new EnvHttpProxyAgent({
      ...route,
      // Proxies commonly allow CONNECT only to port 443.
      proxyTunnel: false,
      clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: silenceMs }),
    });
  dispatchers.set(key, dispatcher);
  return dispatcher;
}
