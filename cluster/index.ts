import type { Module } from "../engine/modules/module.ts";
import * as artifacts from "./modules/artifacts.ts";
import * as backup from "./modules/backup.ts";
import * as certificates from "./modules/certificates.ts";
import * as configuration from "./modules/configuration.ts";
import * as drain from "./modules/drain.ts";
import * as files from "./modules/files.ts";
import * as health from "./modules/health.ts";
import * as kubeadm from "./modules/kubeadm.ts";
import * as kubeconfig from "./modules/kubeconfig.ts";
import * as network from "./modules/network.ts";
import * as node from "./modules/node.ts";
import * as objects from "./modules/objects.ts";
import * as preflight from "./modules/preflight.ts";

export { builtinPlaybooksFolder, builtinRolesFolder } from "./folders.ts";

/** Every run loads these, so each imports large libraries only once it has work to do. */
export const clusterModules: readonly Module[] = [
  artifacts,
  backup,
  certificates,
  configuration,
  drain,
  files,
  health,
  kubeadm,
  kubeconfig,
  network,
  node,
  objects,
  preflight,
].flatMap((group): Module[] => Object.values(group));
