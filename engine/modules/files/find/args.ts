import type { Shape } from "../../../schema/schema.ts";
import { flag } from "../../flag.ts";
import { CHECKSUM_ALGORITHM_ARG } from "../stat-fields.ts";

const strings = { type: "array", items: { type: "string" } } as const;

export const FIND_ARGS = {
  paths: {
    ...strings,
    aliases: ["name", "path"],
    description: "The directories to search. Each one's matches come sorted by depth, then by name.",
  },
  patterns: {
    ...strings,
    default: [],
    aliases: ["pattern"],
    description: "Shell patterns, one of which a base name has to match.",
  },
  excludes: {
    ...strings,
    default: [],
    aliases: ["exclude"],
    description: "Patterns for base names to leave out. A directory that matches is still searched.",
  },
  use_regex: flag("patterns and excludes are regular expressions that match from the start of a name."),
  file_type: {
    type: "string",
    enum: ["file", "directory", "link", "any"],
    default: "file",
    description: "The kind of thing to find.",
  },
  hidden: flag("Include names that begin with a dot."),
  recurse: flag("Search the directories below, too."),
  depth: { type: "integer", minimum: 0, description: "With recurse, the most levels to go down." },
  follow: flag("Search the directories that links lead to."),
  age: {
    type: "string",
    description: "At least this old, in s, m, h, d or w, such as `2d`. With a minus sign, at most.",
  },
  age_stamp: {
    type: "string",
    enum: ["atime", "ctime", "mtime"],
    default: "mtime",
    description: "The time that age counts from.",
  },
  size: {
    type: "string",
    description:
      "Files of at least this size, in b, k, m, g or t, such as `10m`. With a minus sign, at most.",
  },
  mode: { type: ["string", "integer"], description: "The permissions to look for, in octal or in symbols." },
  exact_mode: {
    type: "boolean",
    default: true,
    description: "The mode has to be equal. Otherwise any one of its bits will do.",
  },
  contains: {
    type: "string",
    description:
      "A regular expression that matches from the start of a line, in files of at most 64 MiB. " +
      "Unlike in Ansible, a binary file does not end the search, and a file_type other than `file` is an error.",
  },
  read_whole_file: flag("Look for contains anywhere in the whole text, not line by line."),
  encoding: { type: "string", default: "utf-8", description: "The files' encoding, for contains." },
  get_checksum: flag("Return each file's checksum."),
  checksum_algorithm: CHECKSUM_ALGORITHM_ARG,
  limit: { type: "integer", minimum: 1, description: "The most matches to return, over all the paths." },
} as const;

export type FindArgs = Shape<typeof FIND_ARGS, ["paths"]>;
