// The arguments that get_url and uri share.
import type { Shape } from "../../schema/schema.ts";
import type { TaskContext } from "../module.ts";
import { flag } from "../flag.ts";
import { checkHeaders, DEFAULT_AGENT, requestFor, type Request } from "./request.ts";

const enabled = (description: string) => ({ type: "boolean", default: true, description }) as const;

export const REQUEST_ARGS = {
  url: {
    type: "string",
    description:
      "An http, https or file URL; unlike in Ansible, not ftp. The host requests it with curl, or else wget. " +
      "BusyBox's wget can only GET, with no headers or credentials, and shows the URL in the process list.",
  },
  headers: {
    type: "object",
    additionalProperties: { type: "string" },
    default: {},
    description: "Headers to send. Unlike in Ansible, a redirect to another server gets none of them.",
  },
  unredirected_headers: {
    type: "array",
    items: { type: "string" },
    default: [],
    description: "Headers to drop at any redirect, even within one server.",
  },
  url_username: {
    type: "string",
    aliases: ["user", "username"],
    description: "The user, for Basic or Digest authentication. Only url's own server is ever told.",
  },
  url_password: { type: "string", aliases: ["password"], description: "That user's password." },
  force_basic_auth: flag("Send the user and password at once, not only when the server asks for them."),
  use_netrc: enabled("Take credentials from the host's ~/.netrc. BusyBox's wget never does."),
  use_proxy: enabled("Use the proxy that the environment names."),
  validate_certs: enabled(
    "Check the server's certificate. BusyBox's wget cannot, so its https needs false, and with many servers also the openssl program.",
  ),
  client_cert: { type: "string", description: "A PEM certificate on the host, to show to url's own server." },
  client_key: { type: "string", description: "Its private key, unless client_cert holds that too." },
  http_agent: {
    type: "string",
    default: DEFAULT_AGENT,
    description: "The User-Agent header, which is `ansible-httpget` in Ansible.",
  },
  decompress: enabled("Undo a Content-Encoding of gzip."),
} as const;

export const timeoutArg = (seconds: number) =>
  ({
    type: "integer",
    minimum: 1,
    default: seconds,
    description: "The seconds to wait for a connection, or for more data.",
  }) as const;

type RequestArgs = Shape<typeof REQUEST_ARGS, ["url"]> & { readonly timeout: number };

export function requestOf(args: RequestArgs, task: Pick<TaskContext, "mask">): Request {
  const plain = requestFor(args.url, task);
  const { url_username: user, url_password: password = "" } = args;
  const login = user ? { user, password } : plain.login;
  const basic = login && Buffer.from(`${login.user}:${login.password}`).toString("base64");
  for (const secret of [password, basic]) if (secret) task.mask(secret);
  const authorization = args.force_basic_auth && basic ? { Authorization: `Basic ${basic}` } : undefined;
  checkHeaders({ ...args.headers, "User-Agent": args.http_agent });
  return {
    ...plain,
    headers: { ...args.headers, ...authorization },
    unredirected: args.unredirected_headers,
    login: authorization ? undefined : login,
    agent: args.http_agent,
    timeout: args.timeout,
    usesNetrc: args.use_netrc,
    usesProxy: args.use_proxy,
    checksCertificate: args.validate_certs,
    decompresses: args.decompress,
    clientCertificate: args.client_cert,
    clientKey: args.client_key,
  };
}
