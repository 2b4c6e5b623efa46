// The arguments that copy and template share.
import { KeelsonError } from "../../errors.ts";
import type { Properties, Shape } from "../../schema/schema.ts";
import { attributeArgs, attributesOf, type Attributes } from "./attributes.ts";
import type { FileRequest } from "./plan-file.ts";
import { writeArgs, writeOptionsOf } from "./write-file.ts";

export const destinationArgs = {
  dest: {
    type: "string",
    description: "The path on the host. A directory, or a trailing slash, takes src's name.",
  },
  force: { type: "boolean", default: true, description: "Replace an existing file that differs." },
  follow: {
    type: "boolean",
    default: false,
    description: "If dest is a link, write its target and keep the link.",
  },
  ...writeArgs,
  mode: { ...attributeArgs.mode, description: `${attributeArgs.mode.description} "preserve" takes src's.` },
  directory_mode: {
    ...attributeArgs.mode,
    description: "The permissions of the directories that are created.",
  },
} as const satisfies Properties;

export interface Destination extends FileRequest {
  readonly folders: Attributes;
  readonly preservesMode: boolean;
}

export function destinationOf(args: Shape<typeof destinationArgs, ["dest"]>): Destination {
  if (args.dest === "") throw new KeelsonError("dest cannot be empty");
  const preservesMode = args.mode === "preserve";
  return {
    ...writeOptionsOf(preservesMode ? { ...args, mode: undefined } : args),
    path: args.dest,
    follow: args.follow,
    keepExisting: !args.force,
    folders: attributesOf({ ...args, mode: args.directory_mode }),
    preservesMode,
  };
}

export const fileAttributes = (
  { attributes = {}, preservesMode }: Destination,
  sourceMode = 0,
): Attributes => (preservesMode ? { ...attributes, mode: () => sourceMode & 0o7777 } : attributes);

/** The request for one file called `name`. Only a trailing slash lets missing folders be created. */
export function fileRequest(to: Destination, name: string, sourceMode?: number): FileRequest {
  const request = { ...to, attributes: fileAttributes(to, sourceMode) };
  return to.path.endsWith("/")
    ? { ...request, path: to.path + name }
    : { ...request, nameInside: name, folders: undefined };
}
