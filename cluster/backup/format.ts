// A backup is a .tar.gz of these three.
import type { FromSchema } from "json-schema-to-ts";

export const MANIFEST = "manifest.json";
export const SNAPSHOT = "snapshot.db";
/** Holds the shared files of a control plane, under their full paths. */
export const FILES = "files";

const DOCUMENT = { type: "object" } as const;

export const BACKUP_MANIFEST = {
  type: "object",
  properties: {
    format: { const: 1 },
    created: { type: "string" },
    kubernetes: { type: "string", pattern: "^\\d+\\.\\d+\\.\\d+$" },
    endpoint: { type: "string" },
    configurations: {
      type: "object",
      properties: { cluster: DOCUMENT, kubelet: DOCUMENT, kubeProxy: DOCUMENT },
      required: ["cluster", "kubelet"],
    },
    applied: DOCUMENT,
    hasBuiltinNetwork: { type: "boolean" },
    controlPlanes: { type: "array", items: { type: "string" } },
  },
  required: [
    "format",
    "created",
    "kubernetes",
    "endpoint",
    "configurations",
    "hasBuiltinNetwork",
    "controlPlanes",
  ],
} as const;

export type BackupManifest = FromSchema<typeof BACKUP_MANIFEST>;
