// Arguments that several of these modules take.

export const TEXT = { type: "string" } as const;
export const TEXTS = { type: "array", items: TEXT } as const;

export const VIA = {
  ...TEXTS,
  description: "The control-plane hosts to ask, best first: `kube_cluster.via`.",
} as const;

export const NODE = {
  type: "object",
  properties: { name: TEXT, address: TEXT, control_plane: { type: "boolean" }, via: TEXTS },
  required: ["name", "control_plane", "via"],
  description: "The node, and the control planes to ask about it: `kube_host.node`.",
} as const;

export const TIMEOUT = { type: "integer", default: 300, description: "Seconds to wait." } as const;

export const DOCUMENTS = {
  type: "array",
  items: { type: "object" },
  description: "kubeadm's configuration.",
} as const;
