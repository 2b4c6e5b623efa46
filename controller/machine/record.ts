// A machine's past, which outlasts its Playbooks and its status.
import { describeResult, hasSucceeded } from "../playbook/record.ts";
import { Records } from "../records.ts";
import { MACHINE, type Machine } from "../resources/machine.ts";
import type { Result } from "../resources/playbook.ts";
import {
  count,
  flag,
  kubernetesVersion,
  object,
  oneOf,
  text,
  time,
  type TypeOf,
} from "../resources/schema.ts";

const OPERATION = oneOf("A built-in playbook.", [
  "add_node",
  "upgrade",
  "reconfigure",
  "renew_certs",
  "delete_node",
  "reset",
]);
const INTENT = text("A digest of the operation and of all that the user could change to make it succeed.");

const RUN = object(
  "The Playbook that is under way. It is saved before the Playbook is created.",
  {
    name: text("Its name."),
    operation: OPERATION,
    intent: INTENT,
    version: kubernetesVersion("The version that it installs."),
    settings: text("A digest of the settings that it applies, or empty if it cannot apply them all."),
    shared: text("The same for those that the whole cluster shares."),
    endpoint: text("A digest of those that concern the API's endpoint."),
    defersKubelet: flag("An upgrade that leaves kubelet until the other control planes have moved."),
  },
  ["name", "operation", "intent"],
);

const FAILURE = object(
  "The last Playbook, if it failed.",
  {
    operation: OPERATION,
    intent: INTENT,
    count: count("How many with this intent have failed in a row."),
    time: time("When the last did."),
    message: text("Why."),
  },
  ["operation", "intent", "count", "time", "message"],
);

const RECORD = object("A machine's past.", {
  host: text("The host that it has claimed."),
  runs: count("How many Playbooks it has had, which numbers the next."),
  run: RUN,
  failure: FAILURE,
  last: object("The last Playbook that succeeded.", { operation: OPERATION, time: time("When.") }, [
    "operation",
    "time",
  ]),
  touched: flag("The host may hold something of the cluster."),
  node: object("Its Node, once it has joined.", { name: text("Its name."), address: text("Its address.") }, [
    "name",
  ]),
  caHash: text("The CA of the cluster that it has joined, if it is a control plane."),
  version: kubernetesVersion("The version that it has."),
  upgrading: flag("An upgrade has begun there and not ended."),
  settings: text("A digest of the settings that it has, or empty if that is not known."),
  shared: text("The same for those that the whole cluster shares."),
  endpoint: text("A digest of those that concern the API's endpoint."),
  certificatesDue: time("When to see whether its certificates need renewing."),
  leaving: flag("Its removal from the cluster has begun and not ended."),
  uncleaned: flag("It has left the cluster, but its host could not be reached."),
});

export type MachineRecord = TypeOf<typeof RECORD>;
export type Run = TypeOf<typeof RUN>;
export type Operation = Run["operation"];

export const machineRecords = new Records<Machine, MachineRecord>(MACHINE, RECORD);

const MAX_MESSAGE_LENGTH = 1000;
/** A control plane's certificates are renewed when they have less than this left. */
export const RENEW_WITHIN_DAYS = 60;
const LEFT = {
  touched: undefined,
  node: undefined,
  version: undefined,
  upgrading: undefined,
  leaving: undefined,
};

export const hasJoined = ({ node }: MachineRecord): boolean => node !== undefined;

/** The record, given only that the run may have got anywhere. */
export function disturbedBy(record: MachineRecord, run: Run): MachineRecord {
  switch (run.operation) {
    case "add_node": {
      // A rerun leaves a host that has joined as it is, so new settings may not have reached it.
      const applied = (digest: "settings" | "shared") =>
        record.touched && record[digest] !== run[digest] ? "" : run[digest];
      return { ...record, touched: true, settings: applied("settings"), shared: applied("shared") };
    }
    case "upgrade":
      return { ...record, upgrading: true };
    case "reconfigure":
      return { ...record, settings: "", shared: record.shared === run.shared ? run.shared : "" };
    case "delete_node":
      return { ...record, leaving: true };
    default:
      return record;
  }
}

function changesOf(
  record: MachineRecord,
  run: Run,
  { nodes, caHash, unreachable }: Result,
  time: string,
): MachineRecord {
  const { host = "" } = record;
  const inDays = (days: number) => new Date(Date.parse(time) + days * 86_400_000).toISOString();
  switch (run.operation) {
    case "add_node": {
      const node = nodes?.[host] ?? { name: host.toLowerCase() };
      const { version, endpoint } = run;
      // An adopted node's certificates may be of any age, so the first look comes soon.
      return {
        ...disturbedBy(record, run),
        node,
        caHash,
        version,
        endpoint,
        certificatesDue: inDays(1),
        uncleaned: undefined,
      };
    }
    case "upgrade":
      return { version: run.version, upgrading: run.defersKubelet };
    case "reconfigure":
      return { settings: run.settings, shared: run.shared, endpoint: run.endpoint };
    case "renew_certs":
      return { certificatesDue: inDays(RENEW_WITHIN_DAYS / 3) };
    case "delete_node":
    case "reset":
      return { ...LEFT, uncleaned: unreachable?.includes(host) };
  }
}

/** The record with its run put aside, and the next number free. */
export const withoutRun = (record: MachineRecord): MachineRecord => ({
  ...record,
  run: undefined,
  runs: (record.runs ?? 0) + 1,
});

/** The record once its run has ended with `result`. Only a failure that nobody asked for spends a retry. */
export function afterRun(record: MachineRecord, run: Run, result: Result, time: string): MachineRecord {
  const { operation, intent } = run;
  if (hasSucceeded(result)) {
    return withoutRun({
      ...record,
      ...changesOf(record, run, result, time),
      failure: undefined,
      last: { operation, time },
    });
  }
  const left = withoutRun(result.untouched ? record : disturbedBy(record, run));
  if (result.reason === "Cancelled") return left;
  const count = (record.failure?.intent === intent ? record.failure.count : 0) + 1;
  const message = `${run.name} failed: ${describeResult(result)}`.slice(0, MAX_MESSAGE_LENGTH);
  return { ...left, failure: { operation, intent, count, time, message } };
}
