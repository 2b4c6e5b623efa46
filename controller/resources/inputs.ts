// Where a run's files and variables come from. Playbooks, clusters and machines all name them this way.
import { listOf, object, reference, rules, text, type TypeOf } from "./schema.ts";

const path = (description: string) => ({ ...text(description), minLength: 1, maxLength: 1024 }) as const;

const ONE_SOURCE = rules({
  rule: "has(self.configMapRef) != has(self.secretRef)",
  message: "needs either configMapRef or secretRef",
});

const FILES = {
  ...object("The keys of a ConfigMap or a Secret, as files.", {
    configMapRef: reference("A ConfigMap."),
    secretRef: reference("A Secret. Its contents are masked in the log."),
    key: text("Only this key. By default, all of them."),
    path: path("The folder for the keys, or the file for `key`. By default, the project's root."),
  }),
  ...ONE_SOURCE,
} as const;

const GIT = object(
  "A git repository.",
  {
    url: { ...text("An `https://` or `ssh://` URL, or `USER@HOST:PATH`."), minLength: 1, maxLength: 2048 },
    ref: { ...text("A branch, a tag or a whole commit id. By default, the default branch."), maxLength: 255 },
    secretRef: reference(
      "A Secret with `username`, `password` and `ca.crt` for https, or `ssh-privatekey` and `known_hosts` for ssh.",
    ),
  },
  ["url"],
);

export const PROJECT = {
  ...object("Playbooks, roles and files of your own.", {
    configMapRef: reference("A ConfigMap whose keys are the files. `__` in a key stands for `/`."),
    git: GIT,
    files: { ...listOf("Further files, which replace those at the same path.", FILES), maxItems: 100 },
  }),
  ...rules({
    rule: "!(has(self.configMapRef) && has(self.git))",
    message: "takes configMapRef or git, not both",
  }),
} as const;

const SOURCE = {
  ...object("A ConfigMap or a Secret. Each key is a variable.", {
    configMapRef: reference("A ConfigMap."),
    secretRef: reference("A Secret. Its values are masked in the log."),
    key: text("Read only this key, as a YAML map of variables."),
  }),
  ...ONE_SOURCE,
} as const;

export const VARS_FROM = {
  ...listOf("Variables from other objects, which are never templates. Later ones win.", SOURCE),
  maxItems: 100,
} as const;

export type Project = TypeOf<typeof PROJECT>;
export type VarsFrom = TypeOf<typeof VARS_FROM>;
