// The SSH key that `user` generates.
import { sh } from "../../transport/script.ts";
import type { ValueMap } from "../../values.ts";
import type { Query } from "../files/query.ts";
import type { Step } from "../system/scripts.ts";
import { onBehalfOf, provideFolder, type UserPath } from "./home.ts";
import type { UserArgs } from "./user-args.ts";

function placeOf({ name, ssh_key_type, ssh_key_file = `.ssh/id_${ssh_key_type}` }: UserArgs): UserPath {
  return { user: name, path: /^~?\//.test(ssh_key_file) ? ssh_key_file : `~/${ssh_key_file}` };
}

const EXISTS = sh`{ [ -e "$path" ] || [ -e "$path.pub" ]; }`;

/** The result's fields about the key, or undefined if neither half exists. */
export const keyPairQuery = (args: UserArgs): Query<ValueMap | undefined> => ({
  script: onBehalfOf(
    placeOf(args),
    sh`${EXISTS} || exit 0
    printf '%s\\0' "$path"
    [ ! -f "$path.pub" ] || { head -c 65536 "$path.pub"; printf '\\0'; ssh-keygen -l -f "$path.pub" 2>&1; } || :`,
  ),
  parse(output) {
    const [path, key, fingerprint] = output.toString().split("\0");
    if (!path) return undefined;
    return { ssh_key_file: path, ssh_public_key: key?.trim() || null, ssh_fingerprint: fingerprint?.trim() };
  },
});

export function generateKeyPair(args: UserArgs): Step {
  const { name, force, ssh_key_type, ssh_key_bits, ssh_key_comment } = args;
  const place = placeOf(args);
  const comment = ssh_key_comment ?? sh`${name}@"$(uname -n)"`;
  const size = ssh_key_bits ? ["-b", String(ssh_key_bits)] : [];
  // The old pair stays until the new one is whole.
  const generate = sh`${force ? [] : sh`! ${EXISTS} || exit 0`}
    stage=$(mktemp -d "$path.XXXXXX") || exit; trap 'rm -rf "$stage"' EXIT
    key=$stage/\${path##*/}
    ssh-keygen -q -t ${ssh_key_type} ${size} -C ${comment} -N '' -f "$key" </dev/null &&
      chown "$uid:$gid" "$key" "$key.pub" && mv -f "$key" "$key.pub" "\${path%/*}/"`;
  return {
    purpose: `generate an SSH key for ${name}`,
    script: sh`${provideFolder(place)}\n${onBehalfOf(place, generate)}`,
  };
}
