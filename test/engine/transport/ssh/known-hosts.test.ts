import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { before, describe, it } from "mocha";
import {
  hostKeyOf,
  knownHostsLine,
  parseKnownHosts,
  recordedName,
} from "../../../../engine/transport/ssh/known-hosts.ts";
import { ensurePackages } from "../../../support/packages.ts";
import { fc } from "../../../support/properties.ts";
import { scratch } from "../../../support/scratch.ts";
import { generateKey, publicKey } from "../../../support/sshd.ts";

describe("known_hosts", () => {
  let key;
  before(() => {
    ensurePackages({ "ssh-keygen": "openssh-client" });
    key = publicKey(generateKey(`${scratch()}/key`));
  });

  it("matches the same lines as ssh-keygen -F", () => {
    const file = `${scratch()}/known_hosts`;
    const word = (letters) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 3 });
    const port = fc.constantFrom(22, 2222);
    const name = fc.tuple(word("ab."), port).map((parts) => recordedName(...parts));
    const pattern = fc
      .tuple(fc.constantFrom("", "", "!"), word("aAb.*?"), port)
      .map(([not, host, port]) => not + (port === 22 ? host : `[${host}]:${port}`));
    const line = fc.oneof(
      fc
        .tuple(
          fc.constantFrom("", "  ", "#", "@revoked ", "@cert-authority "),
          fc.array(pattern, { minLength: 1, maxLength: 3 }),
        )
        .map(([start, patterns]) => `${start}${patterns.join(",")} ${key} a comment\n`),
      name.map((name) => knownHostsLine(name, hostKeyOf(Buffer.from(key.split(" ")[1], "base64")), true)),
      fc.constant("\n"),
    );
    let matched = 0;
    const property = fc.property(fc.array(line, { minLength: 60, maxLength: 60 }), name, (lines, name) => {
      writeFileSync(file, lines.join(""));
      const found = spawnSync("ssh-keygen", ["-F", name, "-f", file], { encoding: "utf8" }).stdout;
      const expected = [...found.matchAll(/found: line (\d+)/g)].map(([, number]) => Number(number));
      const entries = parseKnownHosts(lines.join(""), file).filter(({ matches }) => matches(name));
      assert.deepEqual(
        entries.map(({ line }) => line),
        expected,
      );
      matched += expected.length;
    });
    fc.assert(property);
    assert.ok(matched > 100);
  });

  it("reads a file saved on Windows, and passes over broken lines", () => {
    const entries = parseKnownHosts(`\ufeffa ${key}\r\nbroken\r\n|1|x ${key}\r\na ${key}`, "file");
    assert.deepEqual(
      entries.filter(({ matches }) => matches("a")).map(({ line }) => line),
      [1, 4],
    );
  });
});
