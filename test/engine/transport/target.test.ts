import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { KeelsonError } from "../../../engine/errors.ts";
import { targetOf } from "../../../engine/transport/target.ts";
import { scopeOf } from "../../support/modules.ts";
import { target } from "./support.ts";

describe("targetOf", () => {
  it("lets variables outrank the command line, and specific names general ones", () => {
    const variables = {
      ansible_user: "a",
      ansible_ssh_user: "b",
      ansible_port: "2222",
      ansible_host: "[::1]",
    };
    const { user, port, address, privateKeyFile } = targetOf("n", scopeOf(variables), {
      user: "c",
      privateKeyFile: "k",
    });
    assert.deepEqual([user, port, address, privateKeyFile], ["b", 2222, "::1", "k"]);
    assert.equal(targetOf("n", scopeOf({}), { connection: "local" }).connection, "local");
    assert.equal(target({ ansible_host: null }).address, "node1");
  });

  it("takes the system's ssh when asked", () => {
    const choices = [{}, { ansible_connection: "openssh" }, { ansible_ssh_executable: "/opt/ssh" }];
    assert.deepEqual(
      choices.map((variables) => target(variables).program),
      [undefined, "ssh", "/opt/ssh"],
    );
  });

  for (const [variables, message] of [
    [{ ansible_port: 70000 }, /ansible_port of node1 must be a port from 1 to 65535, not 70000/],
    [{ ansible_host: "a b" }, /ansible_host of node1 must be a host name/],
    [{ ansible_host: "*" }, /ansible_host of node1 must be a host name/],
    [{ ansible_password: ["secret"] }, /ansible_password of node1 must be text, not a list$/],
    [{ ansible_host_key_checking: "maybe" }, /must be true or false/],
    [{ ansible_connection: "winrm" }, /unknown connection type 'winrm'/],
    [{ ansible_private_key: "text" }, /ansible_private_key.* is not supported/],
  ]) {
    it(`refuses ${JSON.stringify(variables)}`, () => {
      assert.throws(() => target(variables), KeelsonError);
      assert.throws(() => target(variables), message);
    });
  }
});
