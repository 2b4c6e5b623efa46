import { KeelsonError } from "../../../engine/errors.ts";

export const DOCKER_HUB = "docker.io";

export interface Reference {
  readonly registry: string;
  readonly repository: string;
  readonly tag?: string;
  /** With its `sha256:`. */
  readonly digest?: string;
}

const MAX_NAME_LENGTH = 255;
const PARTS = /^([^@]+?)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?$/;
const REGISTRY = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?$/i;
const PATH_PART = /^[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*$/;

/** Reads an image's name as container runtimes do, for which `nginx` is `docker.io/library/nginx`. */
export function parseReference(text: string): Reference {
  const [, name = "", tag, digest] = PARTS.exec(text) ?? [];
  const [first = "", ...rest] = name.split("/");
  const hasRegistry = rest.length > 0 && /[.:A-Z]|^localhost$/.test(first);
  const registry = hasRegistry && first !== "index.docker.io" ? first : DOCKER_HUB;
  const path = hasRegistry ? rest : [first, ...rest];
  if (
    name.length > MAX_NAME_LENGTH ||
    !REGISTRY.test(registry) ||
    !path.every((part) => PATH_PART.test(part))
  ) {
    throw new KeelsonError(`'${text}' is not an image's name`, {
      hint: "Write [REGISTRY/]PATH[:TAG][@sha256:DIGEST], with the path in lower case.",
    });
  }
  const repository = (registry === DOCKER_HUB && path.length === 1 ? ["library", ...path] : path).join("/");
  return { registry, repository, tag, digest };
}

/** The name that containerd looks up for a pod. A digest overrules a tag. */
export const fullName = ({ registry, repository, tag = "latest", digest }: Reference): string =>
  `${registry}/${repository}${digest ? `@${digest}` : `:${tag}`}`;

/** Every name that it goes by. */
export const namesOf = (reference: Reference): string[] => [
  fullName(reference),
  ...(reference.digest && reference.tag ? [fullName({ ...reference, digest: undefined })] : []),
];
