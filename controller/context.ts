import { CLUSTER, type Cluster } from "./resources/cluster.ts";
import { HOST_CLAIM, type HostClaim } from "./resources/host-claim.ts";
import { INVENTORY, type Inventory } from "./resources/inventory.ts";
import { MACHINE, type Machine } from "./resources/machine.ts";
import { PLAYBOOK, type Playbook } from "./resources/playbook.ts";
import { POOL, type Pool } from "./resources/pool.ts";
import type { Api } from "./runtime/api.ts";
import { Cache } from "./runtime/cache.ts";
import { Events } from "./runtime/events.ts";
import { JOB, type Job } from "./runtime/kinds.ts";
import type { Log } from "./runtime/log.ts";
import type { Metrics } from "./runtime/metrics.ts";
import { beside, controllerOf, keyOf, type KubeObject, type Name } from "./runtime/objects.ts";
import { PLAYBOOK_LABEL } from "./names.ts";

/** Finds the objects that refer to a name. */
function referring<Item extends KubeObject>(cache: Cache<Item>, nameIn: (item: Item) => string | undefined) {
  const find = cache.index((item) => {
    const name = nameIn(item);
    return name === undefined ? [] : [keyOf(beside(item, name))];
  });
  return (name: Name) => find(keyOf(name));
}

/** What all reconcilers share: the API, and what it holds. Secrets and ConfigMaps are never cached. */
export class Context {
  readonly api: Api;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly events: Events;
  readonly inventories: Cache<Inventory>;
  readonly playbooks: Cache<Playbook>;
  readonly clusters: Cache<Cluster>;
  readonly machines: Cache<Machine>;
  readonly pools: Cache<Pool>;
  readonly claims: Cache<HostClaim>;
  readonly jobs: Cache<Job>;

  readonly claimsOn: (inventory: Name) => HostClaim[];
  readonly clustersOn: (inventory: Name) => Cluster[];
  readonly playbooksOn: (inventory: Name) => Playbook[];
  readonly machinesOf: (cluster: Name) => Machine[];
  readonly poolsOf: (cluster: Name) => Pool[];
  readonly claimsOf: (machine: Name) => HostClaim[];
  /** By the owner's name alone, so the caller has to check its uid. */
  readonly playbooksOf: (owner: Name) => Playbook[];

  constructor(api: Api, log: Log, metrics: Metrics) {
    this.api = api;
    this.log = log;
    this.metrics = metrics;
    this.events = new Events(api, log);
    this.inventories = new Cache(api, INVENTORY, { log });
    this.playbooks = new Cache(api, PLAYBOOK, { log });
    this.clusters = new Cache(api, CLUSTER, { log });
    this.machines = new Cache(api, MACHINE, { log });
    this.pools = new Cache(api, POOL, { log });
    this.claims = new Cache(api, HOST_CLAIM, { log });
    this.jobs = new Cache(api, JOB, { log, labelSelector: PLAYBOOK_LABEL });

    this.claimsOn = referring(this.claims, ({ spec }) => spec.inventory);
    this.clustersOn = referring(this.clusters, ({ spec }) => spec.inventoryRef.name);
    this.playbooksOn = referring(this.playbooks, ({ spec }) => spec.inventoryRef.name);
    this.machinesOf = referring(this.machines, ({ spec }) => spec.clusterRef.name);
    this.poolsOf = referring(this.pools, ({ spec }) => spec.clusterRef.name);
    this.claimsOf = referring(this.claims, ({ spec }) => spec.machine);
    this.playbooksOf = referring(this.playbooks, (playbook) => controllerOf(playbook)?.name);
  }

  /** Resolves once every cache is full. */
  async start(signal: AbortSignal): Promise<void> {
    const caches = [
      this.inventories,
      this.playbooks,
      this.clusters,
      this.machines,
      this.pools,
      this.claims,
      this.jobs,
    ];
    await Promise.all(caches.map((cache) => cache.start(signal)));
  }
}
