import { parseDocument } from "yaml";
import { KeelsonError, messageOf } from "../../engine/errors.ts";
import { isList, type Value, type ValueMap } from "../../engine/values.ts";
import { textAt, valueAt } from "../config/overrides.ts";

/** A Kubernetes object. kubectl gets its `text`, so that our reading of YAML cannot alter it. */
export interface Manifest {
  readonly object: ValueMap;
  readonly text: string;
}

export const manifestOf = (object: ValueMap): Manifest => ({ object, text: `\n${JSON.stringify(object)}` });

function manifestsAt(place: string, value: Value, text?: string): Manifest[] {
  const items = valueAt(value, "items");
  if (textAt(value, "kind")?.endsWith("List") && isList(items)) {
    return items.flatMap((item, index) => manifestsAt(`${place}, item ${index + 1}`, item));
  }
  const lacking = ["apiVersion", "kind", "metadata.name"].filter(
    (path) => !textAt(value, ...path.split(".")),
  );
  if (lacking.length > 0) {
    throw new KeelsonError(`${place} is not a Kubernetes object: it lacks ${lacking.join(", ")}`);
  }
  return [text === undefined ? manifestOf(value as ValueMap) : { object: value as ValueMap, text }];
}

/** The objects in a YAML or JSON file, which is split and read as kubectl would. */
export function parseManifests(source: string, file: string): Manifest[] {
  let next = 1;
  const manifests = source.split(/(?<=^|\n)---(?=\s|$)/).flatMap((text) => {
    const placeOf = (offset: number) => `${file}:${first + text.slice(0, offset).split("\n").length - 1}`;
    const first = next;
    next += text.split("\n").length - 1;
    const document = parseDocument(text, { version: "1.1", prettyErrors: false, logLevel: "error" });
    const [error] = document.errors;
    if (error) throw new KeelsonError(`${placeOf(error.pos[0])} is not YAML: ${error.message}`);
    const place = placeOf(document.contents?.range[0] ?? 0);
    let value: Value;
    try {
      value = document.toJS() as Value;
    } catch (cause) {
      throw new KeelsonError(`${place} is not YAML: ${messageOf(cause)}`, { cause });
    }
    return value === null ? [] : manifestsAt(place, value, text);
  });
  if (manifests.length === 0) throw new KeelsonError(`${file} holds no Kubernetes object`);
  return manifests;
}

export const streamOf = (manifests: readonly Manifest[]): string =>
  manifests.map(({ text }) => `---\n${text}${text.endsWith("\n") ? "" : "\n"}`).join("");
