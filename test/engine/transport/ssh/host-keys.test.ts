import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { after, before, beforeEach, describe, it } from "mocha";
import { UnreachableError } from "../../../../engine/errors.ts";
import { scratch } from "../../../support/scratch.ts";
import { generateKey, publicKey, startSshd } from "../../../support/sshd.ts";
import { isolate, output, target } from "../support.ts";
import { CLIENTS, QUICK } from "./support.ts";

const TYPES = ["ed25519", "ecdsa", "rsa"];

for (const ansible_connection of CLIENTS)
  describe(`host keys, with ${ansible_connection}`, () => {
    const connect = isolate();
    let sshd, name, file, realKey, otherKey;
    before(async () => {
      sshd = await startSshd({ config: QUICK, hostKeyTypes: TYPES });
      name = `[127.0.0.1]:${sshd.port}`;
      realKey = publicKey(sshd.hostKeys.ed25519);
      otherKey = publicKey(generateKey(`${scratch()}/other`));
    });
    after(() => sshd.stop());
    beforeEach(() => (file = `${scratch()}/known_hosts`));

    function greet(connections, args = "", variables = {}, hostName = "node1") {
      const ansible_ssh_common_args = `-F none -o UserKnownHostsFile=${file} ${args}`;
      return output(
        connections.host(
          target({ ...sshd.variables, ansible_connection, ansible_ssh_common_args, ...variables }, hostName),
        ),
        "echo hi",
      );
    }

    /** Two `ssh` programs that meet a new key at the same moment would both record it. */
    async function greetTogether(names, greetOne) {
      if (ansible_connection === "ssh") await Promise.all(names.map(greetOne));
      else for (const name of names) await greetOne(name);
    }

    for (const type of TYPES) {
      it(`accepts a host whose only record is a hashed ${type} key`, async () => {
        writeFileSync(file, `${name} ${publicKey(sshd.hostKeys[type])}\n`);
        execFileSync("ssh-keygen", ["-H", "-f", file], { stdio: "ignore" });
        assert.equal(await greet(connect()), "hi");
      });
    }

    it("accepts a key under a pattern, an alias or the bare name, or beside an old one", async () => {
      for (const [text, args] of [
        [`[127.0.0.?]:* ${realKey}`],
        [`alias ${realKey}`, "-o HostKeyAlias=alias"],
        [`127.0.0.1 ${realKey}`],
        [`${name} ${otherKey}\n${name} ${realKey}`],
      ]) {
        writeFileSync(file, text);
        assert.equal(await greet(connect(), args), "hi", text);
      }
    });

    it("refuses an unknown key without a terminal, and names the flag", async () => {
      writeFileSync(file, `@cert-authority * ${realKey}\n`);
      const fingerprint = execFileSync("ssh-keygen", ["-lf", sshd.hostKeys.ed25519], {
        encoding: "utf8",
      }).split(" ")[1];
      const error = await greet(connect()).catch((error) => error);
      assert.ok(error instanceof UnreachableError && error.message.includes(fingerprint));
      assert.match(error.hint, /--accept-new-host-keys/);
    });

    it("refuses a changed or revoked key, whatever the settings", async () => {
      for (const [text, message] of [
        [`# old\n${name} ${otherKey}\n`, /has changed from the one in .*known_hosts:2/],
        [`${name} ${realKey}\n@revoked * ${realKey}\n`, /is revoked/],
        [`${name} ${publicKey(generateKey(`${scratch()}/old`, "ecdsa"))}\n`, /has changed/],
      ]) {
        writeFileSync(file, text);
        const connections = connect({ acceptNewHostKeys: true, ask: async () => "yes" });
        await assert.rejects(
          greet(connections, "-o StrictHostKeyChecking=no -o NoHostAuthenticationForLocalhost=yes", {
            ansible_host_key_checking: false,
          }),
          message,
        );
        assert.equal(readFileSync(file, "utf8"), text);
      }
    });

    it("records a new key once, on a line of its own, when told to", async () => {
      for (const [options, args, variables] of [
        [{ acceptNewHostKeys: true }],
        [{}, "-o StrictHostKeyChecking=accept-new"],
        [{}, "", { ansible_host_key_checking: "no" }],
      ]) {
        writeFileSync(file, `other ${otherKey}`);
        const connections = connect(options);
        await greetTogether(["a", "b"], (hostName) => greet(connections, args, variables, hostName));
        assert.equal(readFileSync(file, "utf8"), `other ${otherKey}\n${name} ${realKey}\n`);
      }
    });

    if (ansible_connection === "ssh")
      it("records in ~/.ssh by default, hashed if asked", async () => {
        await greet(connect({ acceptNewHostKeys: true }), "", {
          ansible_ssh_common_args: "-F none -o HashKnownHosts=yes",
        });
        const found = execFileSync("ssh-keygen", ["-F", name, "-f", `${process.env.HOME}/.ssh/known_hosts`]);
        assert.match(String(found), /^\|1\|/m);
      });

    it("asks one question at a time, and each only once", async () => {
      let [asked, open] = [0, 0];
      const connections = connect({
        async ask(question) {
          asked += 1;
          assert.equal(++open, 1);
          await sleep(50);
          open -= 1;
          return question.includes("(good)") ? "yes" : "";
        },
      });
      const outcomes = await Promise.allSettled(
        ["good", "bad", "good", "bad"].map((alias, index) =>
          greet(connections, `-o HostKeyAlias=${alias}`, {}, `n${index}`),
        ),
      );
      assert.deepEqual(
        outcomes.map(({ value, reason }) => value ?? /was not accepted/.test(reason.message)),
        ["hi", true, "hi", true],
      );
      assert.equal(asked, 2);
      assert.deepEqual(new Set(readFileSync(file, "utf8").trim().split("\n")), new Set([`good ${realKey}`]));
    });

    it("holds a host to its first key of the run, even where none can be recorded", async () => {
      const impostor = await startSshd({ config: QUICK });
      const connections = connect({ acceptNewHostKeys: true });
      file = "/dev/null";
      await greet(connections, "-o HostKeyAlias=one");
      await assert
        .rejects(greet(connections, "-o HostKeyAlias=one", { ansible_port: impostor.port }), /has changed/)
        .finally(impostor.stop);
    });

    it("refuses an RSA key that RequiredRSASize finds too short", async () => {
      writeFileSync(file, `${name} ${publicKey(sshd.hostKeys.rsa)}\n`);
      await assert.rejects(
        greet(connect(), "-o RequiredRSASize=3072"),
        /fewer than 3072 bits|Invalid key length/,
      );
      assert.equal(await greet(connect(), "-o RequiredRSASize=2048"), "hi");
    });

    it("neither asks nor accepts under StrictHostKeyChecking=yes", async () => {
      const connections = connect({ acceptNewHostKeys: true, ask: async () => "yes" });
      await assert.rejects(greet(connections, "-o StrictHostKeyChecking=yes"), /is not in/);
      assert.ok(!existsSync(file));
    });
  });
