import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { fullName, parseReference } from "../../../cluster/artifacts/images/reference.ts";
import { tagsIn } from "../../../cluster/artifacts/images/tags.ts";
import { checksumIn } from "../../../cluster/artifacts/upstream.ts";
import { KeelsonError } from "../../../engine/errors.ts";
import { fc } from "../../support/properties.ts";
import { sha256 } from "../fixtures.ts";
import { CONSTANTS } from "./releases.ts";

const [A, B] = [sha256("a"), sha256("b")];

describe("image names", () => {
  it("are spelled out as containerd does", () => {
    for (const [given, full] of [
      ["nginx", "docker.io/library/nginx:latest"],
      ["index.docker.io/nginx:1", "docker.io/library/nginx:1"],
      ["team/app:v1", "docker.io/team/app:v1"],
      ["localhost/app", "localhost/app:latest"],
      ["host:5000/a/b", "host:5000/a/b:latest"],
      [`quay.io/a/b:1@sha256:${A}`, `quay.io/a/b@sha256:${A}`],
    ]) {
      assert.equal(fullName(parseReference(given)), full);
    }
    for (const bad of [
      "",
      "App",
      "a:",
      "a b",
      "https://a.io/b",
      "a.io/../b",
      "a@sha256:12",
      "a".repeat(256),
    ]) {
      assert.throws(() => parseReference(bad), /is not an image's name/, bad);
    }
  });

  it("are refused, or else stable and safe in a URL", () => {
    const text = fc.string({
      unit: fc.constantFrom(..."aab0A./:-_@?".split(""), `@sha256:${A}`),
      maxLength: 10,
    });
    const holds = (name) => {
      let full;
      try {
        full = fullName(parseReference(name));
      } catch (error) {
        return error instanceof KeelsonError;
      }
      return fullName(parseReference(full)) === full && !/\?|\/\.*\//.test(full);
    };
    fc.assert(fc.property(text, holds), { numRuns: 2000 });
  });
});

describe("published checksums", () => {
  it("are found in each of upstream's shapes", () => {
    for (const text of [
      A,
      `${A.toUpperCase()}\r\n`,
      `${B}  runc.amd64.asc\r\n${A} *dist/runc.amd64\r\n`,
      `-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n${A}  runc.amd64\n${B}  runc.arm64\n`,
    ]) {
      assert.equal(checksumIn(text, "runc.amd64"), A);
    }
    for (const text of ["", "<html>", `${A}0`, `${A}  runc.amd64\n${B}  runc.amd64`]) {
      assert.equal(checksumIn(text, "runc.amd64"), undefined);
    }
  });

  it("are never another file's", () => {
    const name = fc.stringMatching(/^[ab][ab.-]{0,3}$/);
    fc.assert(
      fc.property(fc.uniqueArray(name), name, (names, wanted) => {
        const list = names.map((each) => `${sha256(each)}  ${each}\n`).join("");
        return checksumIn(list, wanted) === (names.includes(wanted) ? sha256(wanted) : undefined);
      }),
    );
  });
});

describe("kubeadm's tags", () => {
  it("come from its table and its constants, and are never guessed", () => {
    assert.deepEqual(tagsIn(CONSTANTS, "1.40.1"), { etcd: "3.7.2-0", coredns: "v1.20.1", pause: "3.10.2" });
    assert.equal(tagsIn(CONSTANTS, "1.9.0"), undefined);
    assert.equal(tagsIn("<html>", "1.40.1"), undefined);
  });
});
