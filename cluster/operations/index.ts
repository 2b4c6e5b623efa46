import { KeelsonError } from "../../engine/errors.ts";
import { addNode } from "./add-node.ts";
import { backup } from "./backup.ts";
import { deleteNode } from "./delete-node.ts";
import { maintain } from "./maintain.ts";
import type { Operation } from "./operation.ts";
import { reconfigure } from "./reconfigure.ts";
import { renewCerts } from "./renew-certs.ts";
import { reset } from "./reset.ts";
import { restore } from "./restore.ts";
import { status } from "./status.ts";
import { upgrade } from "./upgrade.ts";

const OPERATIONS = [
  addNode,
  deleteNode,
  upgrade,
  reset,
  reconfigure,
  maintain,
  renewCerts,
  backup,
  restore,
  status,
];

export function operationNamed(name: string): Operation {
  const operation = OPERATIONS.find((operation) => operation.name === name);
  if (!operation) throw new KeelsonError(`There is no operation '${name}'`);
  return operation;
}
