import { join } from "node:path";
import { readDataFile, SHA256 } from "../data-file.ts";
import { versionsFolder } from "../folders.ts";
import type { Architecture } from "../versions.ts";

const TEXT = { type: "string" } as const;

const NETWORK = {
  type: "object",
  properties: { version: TEXT, url: TEXT, sha256: SHA256, images: { type: "array", items: TEXT } },
  required: ["version", "url", "sha256", "images"],
  additionalProperties: false,
} as const;

const PINS = {
  type: "object",
  properties: {
    format: { const: 1 },
    networks: { type: "object", additionalProperties: NETWORK },
    helm: {
      type: "object",
      properties: {
        version: TEXT,
        url: TEXT,
        sha256: {
          type: "object",
          properties: { amd64: SHA256, arm64: SHA256 },
          required: ["amd64", "arm64"],
        },
      },
      required: ["version", "url", "sha256"],
    },
  },
  required: ["format", "networks", "helm"],
  additionalProperties: false,
} as const;

export interface NetworkNeeds {
  /** The network's own file comes first. A bundle lists each in `files`, under this component and version. */
  readonly files: readonly {
    readonly component: string;
    readonly version: string;
    readonly url: string;
    readonly sha256: string;
  }[];
  readonly images: readonly string[];
}

/** What a bundle must hold for a value of `pod_network`. It is nothing for those that Keelson does not pin. */
export async function networkNeeds(network: string, arch: Architecture): Promise<NetworkNeeds> {
  const { networks, helm } = await readDataFile(join(versionsFolder, "networks.json"), PINS);
  const pin = new Map(Object.entries(networks)).get(network);
  if (!pin) return { files: [], images: [] };
  const { images, ...file } = pin;
  // Cilium is released only as a chart.
  const renderer = {
    component: "helm",
    version: helm.version,
    url: helm.url.replace("{arch}", arch),
    sha256: helm.sha256[arch],
  };
  return { files: [{ component: network, ...file }, ...(network === "cilium" ? [renderer] : [])], images };
}
