import type { Module } from "../engine/modules/module.ts";
import { kubeFetch, kubeImages, kubeInstall } from "./modules/artifacts.ts";
import { kubeadmInit, kubeadmJoin } from "./modules/kubeadm.ts";
import { kubeconfig } from "./modules/kubeconfig.ts";
import { kubeNode } from "./modules/node.ts";
import { kubeObjects } from "./modules/objects.ts";
import { kubePreflight, kubeSettings } from "./modules/preflight.ts";

export { builtinPlaybooksFolder, builtinRolesFolder } from "./folders.ts";

/** Every run loads these, so each imports libraries only once it has work to do. */
export const clusterModules: readonly Module[] = [
  kubeSettings,
  kubePreflight,
  kubeFetch,
  kubeInstall,
  kubeImages,
  kubeadmInit,
  kubeadmJoin,
  kubeObjects,
  kubeNode,
  kubeconfig,
];
