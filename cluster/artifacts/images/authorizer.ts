import { getText, type Authorizer, type Transfer } from "../transfer/http.ts";
import type { Logins } from "./credentials.ts";

function parametersOf(challenge: string): Record<string, string | undefined> {
  const pairs = [...challenge.matchAll(/(\w+)=(?:"([^"]*)"|([^\s,]*))/g)];
  return Object.fromEntries(pairs.map(([, name = "", quoted, bare]) => [name.toLowerCase(), quoted ?? bare]));
}

function tokenIn(text: string): string | undefined {
  try {
    const { token, access_token } = JSON.parse(text) as Record<string, string | undefined>;
    return token || access_token;
  } catch {
    return undefined;
  }
}

/** Answers basic and token challenges for one repository. A server gets a login only once it has asked. */
export function registryAuthorizer(repository: string, logins: Logins, transfer: Transfer): Authorizer {
  const headers = new Map<string, string | undefined>();

  async function headerAfter(url: URL, challenge: string): Promise<string | undefined> {
    const login = await logins(url.host);
    if (!/^bearer\b/i.test(challenge)) return login;
    const { realm = "", service, scope = `repository:${repository}:pull` } = parametersOf(challenge);
    const server = URL.canParse(realm) ? new URL(realm) : undefined;
    if (!server || ![url.protocol, "https:"].includes(server.protocol)) {
      throw new Error(`it asks for a login at '${realm}', which is not an https URL`);
    }
    if (service) server.searchParams.set("service", service);
    server.searchParams.set("scope", scope);
    const authorizer = {
      headerFor: ({ origin }: URL) => (origin === server.origin ? login : undefined),
      answer: async () => false,
    };
    const token = tokenIn(await getText(server.href, { ...transfer, authorizer }));
    if (!token) throw new Error(`${realm} gave no token`);
    return `Bearer ${token}`;
  }

  return {
    headerFor: ({ origin }) => headers.get(origin),
    async answer(url, challenge, refused) {
      const header = await headerAfter(url, challenge);
      headers.set(url.origin, header);
      return header !== refused;
    },
  };
}
