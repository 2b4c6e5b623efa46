import { defineModule } from "../../engine/modules/module.ts";
import { changeFiles, observeFiles, type FileChange } from "../host/files.ts";
import { TEXT, TEXTS } from "./arguments.ts";

const FILES = {
  type: "array",
  default: [],
  items: {
    type: "object",
    properties: {
      path: { type: "string", pattern: "^/\\S+$" },
      content: TEXT,
      service: { type: "string", pattern: "^[a-z-]+$" },
      secret: { type: "boolean" },
    },
    required: ["path", "content", "service"],
  },
} as const;

export const kubeFiles = defineModule({
  name: "kube_files",
  summary: "Writes a node's configuration files, and removes those that Keelson wrote and no longer wants.",
  args: {
    owned: { ...FILES, description: "The files that are Keelson's: `kube_host.install.configuration`." },
    rendered: { ...FILES, description: "Files of kubeadm's to replace." },
    services: { ...TEXTS, description: "Leave alone the files of all other services." },
    restart_timeout: {
      type: "integer",
      description:
        "Restart what reads a changed file, and put the old one back unless it recovers in this many seconds.",
    },
  },
  async plan({ owned, rendered, services, restart_timeout }, { host }) {
    const wanted = [...owned, ...rendered];
    const found = await observeFiles(
      host,
      wanted.map(({ path }) => path),
    );
    const others = [...found.owned].filter(([path]) => !owned.some((file) => file.path === path));
    const isSpared = ([, service]: [string, string]) => services !== undefined && !services.includes(service);
    const changes: FileChange[] = [
      ...wanted.filter(({ path, content }) => found.contents.get(path) !== content),
      // What a file held is not known, so it may have been secret.
      ...others
        .filter((entry) => !isSpared(entry))
        .map(([path, service]) => ({ path, service, secret: true })),
    ];
    if (changes.length === 0 && owned.every(({ path }) => found.owned.has(path))) return {};

    const index = new Map([
      ...owned.map(({ path, service }) => [path, service] as const),
      ...others.filter(isSpared),
    ]);
    const diffs = changes.flatMap(({ path, content = "", secret }) =>
      secret ? [] : { path, before: found.contents.get(path) ?? "", after: content },
    );
    const apply = () => changeFiles(host, { changes, owned: index, restartTimeout: restart_timeout });
    return { result: { files: changes.map(({ path }) => path) }, change: { diffs, apply } };
  },
});
