// Digests of the variables in Secrets and ConfigMaps.
import { scrypt } from "node:crypto";
import { promisify } from "node:util";
import { entriesOf } from "../../engine/values.ts";
import { RECHECK_MS } from "../hold.ts";
import { digestOf } from "../names.ts";
import { variablesFrom } from "../playbook/request.ts";
import type { VarsFrom } from "../resources/inputs.ts";
import type { Api } from "../runtime/api.ts";

/** These say how to reach a host, or how to go about an operation, and leave no trace on a node. */
export const MEANS =
  /^(ansible_|drain_|download_|kube_(bundle|version|versions_file)$|(assume_yes|allow_unreachable|health_timeout|keep_software|node_hooks)$)/;

export interface Stored {
  readonly all: string;
  /** Of those that are not mere means. */
  readonly settings: string;
  readonly namesBundle: boolean;
}

/** Slow to compute, since it ends up where those who may not read the Secret could guess at a password. */
const slowDigest = async (value: unknown) =>
  ((await promisify(scrypt)(digestOf(value), "keelson", 16)) as Buffer).toString("hex");

/** A cluster's machines share their sources, so each is read only now and then. */
export class StoreDigests {
  readonly #api: Api;
  readonly #recent = new Map<string, Promise<Stored>>();

  constructor(api: Api) {
    this.#api = api;
  }

  of(namespace: string, source: VarsFrom[number]): Promise<Stored> {
    const key = JSON.stringify([namespace, source]);
    const known = this.#recent.get(key);
    if (known) return known;
    const stored = this.#compute(namespace, source);
    this.#recent.set(key, stored);
    setTimeout(() => this.#recent.delete(key), RECHECK_MS.missing).unref();
    return stored;
  }

  async #compute(namespace: string, source: VarsFrom[number]): Promise<Stored> {
    const values = await variablesFrom(this.#api, namespace, source);
    const lasting = Object.fromEntries(entriesOf(values).filter(([name]) => !MEANS.test(name)));
    const [all, settings] = await Promise.all([slowDigest(values), slowDigest(lasting)]);
    return { all, settings, namesBundle: values.kube_bundle !== undefined };
  }
}
