import { KeelsonError, type ErrorDetails } from "../errors.ts";
import type { Inventory } from "../inventory/inventory.ts";
import type { Properties, Schema, Shape } from "../schema/schema.ts";
import type { Scope } from "../scope.ts";
import type { SearchPath } from "../search-path.ts";
import type { Host } from "../transport/host.ts";
import type { ConnectionOptions } from "../transport/transport.ts";
import type { ValueMap } from "../values.ts";
import type { Layer } from "../variables/deferred.ts";
import type { Execution } from "./commands/execute.ts";

/** Everything that a module may use. */
export interface TaskContext {
  /** The inventory name of the host whose task this is, even when it is delegated. */
  readonly hostName: string;
  /** Where the task runs, with its delegation, become user, environment and cancellation applied. */
  readonly host: Host;
  readonly variables: Scope;
  readonly inventory: Inventory;
  readonly checkMode: boolean;
  /** Whether anyone will read `Change.diffs`. Fetch old contents for them only if so. */
  readonly wantsDiff: boolean;
  readonly verbosity: number;
  readonly signal: AbortSignal;
  /** A shell on any inventory host, even one outside the limit, under the task's become settings. */
  hostNamed(name: string): Host;
  /** Drops the connection that `host` uses, so that its next script logs in again. */
  disconnect(): Promise<void>;
  /** Whether `host` is this machine, reached without SSH. */
  isLocal(): boolean;
  /** Asks the operator. Undefined where there is nobody to ask. */
  readonly ask: ConnectionOptions["ask"];
  /** The path of one of the project's files, searched for as Ansible does. Throws if there is none. */
  findFile(folder: "files" | "templates" | "vars", name: string): string;
  /** Replaces this text in all further output. */
  mask(secret: string): void;
  /** Tells the user what a slow task is doing. */
  progress(message: string): void;
  warn(message: string): void;
}

export interface Diff {
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

export interface Change {
  readonly diffs?: readonly Diff[];
  /** The effect cannot be known without applying it, so check mode reports the task as skipped. */
  readonly unpredictable?: boolean;
  /** The user's program, where running it is all that `apply` does. `async` leaves it to the host. */
  readonly execution?: Execution;
  /** Never called in check mode. What it returns is added to the result, and may set `failed` or `changed`. */
  apply(): Promise<ValueMap | void>;
}

/** A module's one decision, from which `changed`, check mode and the diff all follow. */
export interface Plan {
  readonly result?: ValueMap;
  /** Absent when the host is already as asked. */
  readonly change?: Change;
  /** Facts about the host, visible as `ansible_facts.NAME` and `ansible_NAME`. */
  readonly facts?: ValueMap;
  /** Variables to keep for the host, at set_fact's precedence. */
  readonly variables?: ValueMap;
  /** Variables to keep for the host, at include_vars' precedence. */
  readonly includedVariables?: Layer;
}

/** A failure with fields for the task's result, such as `cmd`, `rc` and `stderr`. */
export class TaskFailure extends KeelsonError {
  readonly result: ValueMap;

  constructor(message: string, result: ValueMap, details?: ErrorDetails) {
    super(message, details);
    this.result = result;
  }
}

interface Traits {
  readonly name: string;
  readonly aliases?: readonly string[];
  /** One sentence for the reference page. */
  readonly summary: string;
  /** The argument that takes the text in `module: some text`, less any `key=value` of the other arguments. */
  readonly freeForm?: string;
  /** Arguments that hold expressions. They must be written out, so that data never becomes code. */
  readonly expressions?: readonly string[];
  /** Arguments besides the declared ones are allowed, as set_fact's are. */
  readonly openArgs?: boolean;
  /** It runs for the first host only, as though the task said `run_once`, unless the strategy is free. */
  readonly oncePerPlay?: boolean;
  /** Its result is what the user asked to see, so it is shown even on success. */
  readonly showsResult?: boolean;
  /** Checks the project's files before the run. It gets the arguments that are not templates, unvalidated. */
  precheck?(args: ValueMap, searchPath: SearchPath): void;
}

export interface Module extends Traits {
  readonly schema: Schema;
  /** `args` must have passed `schema`. */
  plan(args: ValueMap, task: TaskContext): Plan | Promise<Plan>;
}

interface Definition<Args extends Properties, Required extends readonly string[]> extends Traits {
  readonly args: Args;
  readonly required?: Required;
  /** Observes the host and decides. It changes nothing: that is for `Change.apply`. */
  plan(this: void, args: Shape<Args, Required>, task: TaskContext): Plan | Promise<Plan>;
}

/** Declares a module. `args` gives the arguments' types, their validation and their documentation. */
export function defineModule<
  const Args extends Properties,
  const Required extends readonly (keyof Args & string)[] = [],
>({ args, required, plan, ...traits }: Definition<Args, Required>): Module {
  const schema: Schema = {
    type: "object",
    properties: args,
    required: required ?? [],
    additionalProperties: traits.openArgs ?? false,
  };
  return { ...traits, schema, plan: plan as unknown as Module["plan"] };
}
