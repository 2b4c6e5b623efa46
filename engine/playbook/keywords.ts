import type { Properties, Schema } from "../schema/schema.ts";

const flag = (description: string) => ({ type: "boolean", description }) as const;
const text = (description: string) => ({ type: "string", description }) as const;
const count = (description: string) => ({ type: "integer", minimum: 0, description }) as const;
/** Timers end at 2^31 ms, some 24 days. */
const seconds = (description: string) =>
  ({ type: "number", minimum: 0, maximum: 2_000_000, description }) as const;
const list = (description: string) => ({ type: "array", description }) as const;
const map = (description: string) => ({ type: "object", description }) as const;
const names = (description: string) =>
  ({ type: ["string", "array"], items: { type: "string" }, description }) as const;
const conditions = (description: string) => ({ type: ["string", "boolean", "array"], description }) as const;

/** Passed down from plays, roles, blocks and imports to their tasks. The innermost wins. */
const INHERITED_SETTINGS = {
  any_errors_fatal: flag("A failure on one host fails all the hosts of the batch."),
  become: flag("Run through sudo."),
  become_method: { enum: ["sudo", "ansible.builtin.sudo"], description: "How to change user." },
  become_user: text("The user to become. The default is root."),
  check_mode: flag("Only predict changes, or with false, make them even under --check."),
  connection: text("How to reach the host, unless ansible_connection says."),
  diff: flag("Show how files change."),
  ignore_errors: flag("Go on after a failure."),
  ignore_unreachable: flag("Go on although the host cannot be reached."),
  no_log: flag("Keep results out of all output."),
  port: count("The SSH port, unless ansible_port says."),
  remote_user: text("The user to log in as, unless ansible_user says."),
  run_once: flag("Run for the first host only, and give every host the result."),
  throttle: count("The most hosts that run a task at once."),
  timeout: seconds("Seconds after which a task is stopped and fails."),
} as const satisfies Properties;

const DELEGATION = {
  delegate_to: text("The host to run on in this one's place."),
  delegate_facts: flag("Keep facts for the delegate, not for this host."),
} as const satisfies Properties;

const NOTIFY = { notify: names("Handlers or topics to notify on a change.") } as const;

const RETRYING = {
  retries: { type: "integer", description: "How many times to try again. The default is 3 with `until`." },
  delay: seconds("Seconds between tries. The default is 5."),
} as const satisfies Properties;

const BACKGROUND = {
  async: {
    ...count("Run as a job on the host, which is stopped after this many seconds."),
    maximum: 2_000_000,
  },
  poll: seconds("The most seconds between looks at the job. The default is 15; with 0, do not wait for it."),
} as const satisfies Properties;

export const LOOP_SETTINGS = {
  loop_var: text("The item's variable. The default is `item`."),
  index_var: text("A variable for the item's index, from 0."),
  pause: seconds("Seconds between items."),
  extended: flag("Provide `ansible_loop`."),
  extended_allitems: flag("With false, leave `allitems` out of `ansible_loop`."),
} as const satisfies Properties;

export const TASK_SETTINGS = {
  ...INHERITED_SETTINGS,
  ...DELEGATION,
  ...NOTIFY,
  ...RETRYING,
  ...BACKGROUND,
  ...LOOP_SETTINGS,
};

export const PLAY_SETTINGS = {
  gather_facts: flag("Run `setup` first. The default is true."),
  force_handlers: flag("Run notified handlers even on hosts that failed."),
  max_fail_percentage: {
    type: "number",
    minimum: 0,
    description: "Stop once more than this share of a batch failed.",
  },
  order: {
    enum: ["inventory", "reverse_inventory", "sorted", "reverse_sorted", "shuffle"],
    description: "The order of the hosts.",
  },
  serial: {
    type: ["integer", "string", "array"],
    items: { type: ["integer", "string"] },
    description: "Run the play in batches of this size: a number, a percentage, or a list of them.",
  },
  strategy: {
    enum: ["linear", "free", "host_pinned"].flatMap((name) => [name, `ansible.builtin.${name}`]),
    description: "Whether hosts wait for each other after each task.",
  },
  window: {
    type: ["integer", "string"],
    description: "Run the play on this many hosts at once, starting the next as soon as one finishes.",
  },
} as const satisfies Properties;

const SHARED = {
  name: text("What to call it in the output."),
  vars: { type: ["object", "array"], description: "Variables for it and all that is inside it." },
  tags: { type: "array", description: "Labels for --tags and --skip-tags." },
  collections: list("Where short names come from. Every module already answers to its short name."),
  debugger: { enum: ["never"], description: "There is no debugger." },
} as const satisfies Properties;

const SCOPING = {
  ...SHARED,
  ...INHERITED_SETTINGS,
  environment: { type: ["object", "array"], description: "Environment variables for commands on the host." },
  module_defaults: { type: ["object", "array"], description: "Default arguments, by module." },
} as const satisfies Properties;

const WHEN = { when: conditions("Run only if all these conditions hold.") } as const;
const GROUPING = { ...SCOPING, ...DELEGATION, ...NOTIFY, ...WHEN };
const LISTEN = { listen: names("For a handler: topics that notify it.") } as const;
const REGISTER = {
  register: { type: "string", pattern: "^[A-Za-z_]\\w*$", description: "A variable to keep the result in." },
} as const;
const ARGS = { args: map("More arguments for the action.") } as const;

const keywords = (properties: Properties, required: readonly string[] = []): Schema => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

const LOOPING = {
  loop: list("Run once for each item."),
  loop_control: {
    ...keywords({
      ...LOOP_SETTINGS,
      label: { description: "What to show for each item." },
      break_when: conditions("End the loop after an item for which these hold."),
    }),
    description: "Settings for the loop.",
  },
} as const satisfies Properties;

export const TASK_KEYWORDS = keywords({
  ...GROUPING,
  ...LOOPING,
  ...RETRYING,
  ...BACKGROUND,
  ...LISTEN,
  ...ARGS,
  ...REGISTER,
  changed_when: conditions("Decides whether the task counts as changed."),
  failed_when: conditions("Decides whether the task failed."),
  until: conditions("Try again until these hold."),
});

const { ignore_errors, no_log, run_once, timeout } = INHERITED_SETTINGS;
export const INCLUDE_KEYWORDS = keywords({
  ...SHARED,
  ...WHEN,
  ...LOOPING,
  ...LISTEN,
  ...ARGS,
  ...REGISTER,
  ignore_errors,
  no_log,
  run_once,
  timeout,
});
export const IMPORT_KEYWORDS = keywords({ ...GROUPING, ...LISTEN, ...ARGS });
export const META_KEYWORDS = keywords({ ...SCOPING, ...DELEGATION, ...WHEN, ...LISTEN });
export const APPLY_KEYWORDS = keywords(GROUPING);

export const BLOCK_KEYWORDS = keywords(
  {
    ...GROUPING,
    block: list("The tasks."),
    rescue: list("Tasks for the hosts on which the block failed."),
    always: list("Tasks to run afterwards, whatever happened."),
  },
  ["block"],
);

/** Any other key of an entry in `roles` is a parameter. */
export const ROLE_KEYWORDS = keywords({ ...GROUPING, role: text("The role's name or path.") });

export const PLAY_KEYWORDS = keywords(
  {
    ...SCOPING,
    ...PLAY_SETTINGS,
    remote_user: { ...INHERITED_SETTINGS.remote_user, aliases: ["user"] },
    hosts: names("A pattern for the hosts to run on."),
    gather_subset: list("Which facts to gather."),
    gather_timeout: seconds("How long gathering facts may take."),
    vars_files: {
      type: ["string", "array"],
      description: "Files of variables. Of a nested list, the first found.",
    },
    vars_prompt: list("Variables to ask the operator for."),
    pre_tasks: list("Tasks before the roles."),
    roles: list("The roles."),
    tasks: list("Tasks after the roles."),
    post_tasks: list("Tasks after those and their handlers."),
    handlers: list("Tasks that run when notified."),
  },
  ["hosts"],
);

export const IMPORT_PLAYBOOK_KEYWORDS = keywords({
  ...SHARED,
  ...WHEN,
  import_playbook: {
    ...text("The playbook's file, or a built-in's name."),
    aliases: ["ansible.builtin.import_playbook", "ansible.legacy.import_playbook"],
  },
});

export const META_ACTIONS = [
  "clear_facts",
  "clear_host_errors",
  "end_batch",
  "end_host",
  "end_play",
  "end_role",
  "flush_handlers",
  "noop",
  "refresh_inventory",
  "reset_connection",
] as const;
