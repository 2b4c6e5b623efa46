// kubeadm's tags are compiled into it, and it runs only on Linux. Its source at the release's tag says the same.
import { KeelsonError } from "../../../engine/errors.ts";
import type { ImageTags } from "../bundle.ts";
import type { Transfer } from "../transfer/http.ts";
import { readVouched, type Mirror } from "../upstream.ts";

export const constantsUrl = (version: string): string =>
  `https://github.com/kubernetes/kubernetes/raw/v${version}/cmd/kubeadm/app/constants/constants.go`;

/** kubeadm takes etcd's tag from a table by minor, not from DefaultEtcdVersion. */
export function tagsIn(source: string, version: string): ImageTags | undefined {
  const code = source.replace(/\/\/.*/g, "");
  const textAfter = (lead: string, within = code) =>
    new RegExp(`\\b${lead}\\s*"([\\w.-]+)"`).exec(within)?.[1];
  const table = /\bSupportedEtcdVersion\s*=\s*map\[\w+\]string\{([^}]*)\}/.exec(code)?.[1] ?? "";
  const etcd = textAfter(`${version.split(".")[1]}:`, table);
  const coredns = textAfter("CoreDNSVersion\\s*=");
  const pause = textAfter("PauseVersion\\s*=");
  return etcd && coredns && pause ? { etcd, coredns, pause } : undefined;
}

export async function kubeadmTags(version: string, options: Mirror & Transfer): Promise<ImageTags> {
  const url = constantsUrl(version);
  const otherwise = "give --etcd-tag and --coredns-tag, as `kubeadm config images list` prints them.";
  const source = await readVouched(url, options).catch((cause: unknown) => {
    if (!(cause instanceof KeelsonError)) throw cause;
    throw new KeelsonError(cause.message, { cause, hint: `${cause.hint} Or ${otherwise}` });
  });
  const tags = tagsIn(source, version);
  if (!tags)
    throw new KeelsonError(`${url} does not name kubeadm's images`, { hint: `Instead, ${otherwise}` });
  return tags;
}
