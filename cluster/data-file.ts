import type { FromSchema } from "json-schema-to-ts";
import { KeelsonError, messageOf } from "../engine/errors.ts";
import { readFile } from "../engine/files.ts";
import type { Schema } from "../engine/schema/schema.ts";
import { validate } from "../engine/schema/validate.ts";
import { isMap, type Value } from "../engine/values.ts";

export const SHA256 = { type: "string", pattern: "^[0-9a-f]{64}$" } as const;

const unreadable = (name: string, cause: unknown) =>
  new KeelsonError(`Could not read ${name}: ${messageOf(cause)}`, { cause });

/** Reads JSON whose `format` is 1. */
export function parseDataFile<const Given extends Schema, Valid = FromSchema<Given>>(
  bytes: Buffer,
  name: string,
  schema: Given,
): NoInfer<Valid> {
  let data: Value;
  try {
    data = JSON.parse(new TextDecoder().decode(bytes)) as Value;
  } catch (cause) {
    throw unreadable(name, cause);
  }
  if (isMap(data) && typeof data.format === "number" && data.format > 1) {
    throw new KeelsonError(`${name} has format ${data.format}, and this Keelson reads format 1`, {
      hint: "Upgrade Keelson.",
    });
  }
  return validate<Schema, Valid>(schema, data, name);
}

export async function readDataFile<const Given extends Schema, Valid = FromSchema<Given>>(
  path: string,
  schema: Given,
): Promise<NoInfer<Valid>> {
  const bytes = await readFile(path).catch((cause: unknown) => {
    throw unreadable(path, cause);
  });
  return parseDataFile<Schema, Valid>(bytes, path, schema);
}
