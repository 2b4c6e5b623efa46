import { join } from "node:path";

export interface Workload {
  playbook: string;
  /** A shell script with the playbook's reads, which ends by printing "finished". */
  floorScript: string;
  /** Shell commands for a host: one undoes the playbook, and one prints all that it has done. */
  undo: string;
  printState: string;
}

export const REFERENCE: Workload = {
  playbook: join(import.meta.dirname, "reference/playbook.yml"),
  floorScript: join(import.meta.dirname, "reference/floor.sh"),
  undo: "rm -rf /opt/workload",
  // `initialized` holds the time of the first run.
  printState: `cd /opt/workload &&
    find . -printf '%p %y %m %u:%g %l\\n' | sort &&
    find . -type f ! -name initialized -exec sha256sum {} + | sort -k 2`,
};
