import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { ConfigFile } from "../../../../engine/transport/ssh/options.ts";
import { settingsOf } from "../../../../engine/transport/ssh/settings.ts";
import { scratch } from "../../../support/scratch.ts";
import { isolate, target } from "../support.ts";

function settings(config, args, variables = {}) {
  process.env.HOME = scratch({ ".ssh/config": config });
  return settingsOf(
    target({ ansible_ssh_common_args: args, ...variables }),
    (path) => new ConfigFile(path),
    30,
  );
}

describe("SSH settings", () => {
  isolate();

  it("reads ~/.ssh/config, where the first value wins", () => {
    const config = `Host other\n ProxyJump bastion
      Host node*\n Hostname %h.example.org\n port=2200\n IdentityFile "~/my keys/%r"
      Match host *.example.org\n User ann
      Host *\n Port 1\n User bob\n IdentityFile /second\n ControlMaster auto\n ForwardAgent no\n UserKnownHostsFile /a /b\n`;
    for (const text of [config, `\ufeff${config.replaceAll("\n", "\r\n")}`]) {
      const { address, port, user, keyFiles, userKnownHosts } = settings(text, "");
      assert.deepEqual(
        [address, port, user, userKnownHosts],
        ["node1.example.org", 2200, "ann", ["/a", "/b"]],
      );
      assert.deepEqual(keyFiles, [`${process.env.HOME}/my keys/ann`, "/second"]);
    }
  });

  it("ranks variables, then arguments, then the file", () => {
    const { port, user, timeoutSeconds } = settings("Port 1\nUser a\nConnectTimeout 4", "-p2 -o 'user b'", {
      ansible_port: 3,
    });
    assert.deepEqual([port, user, timeoutSeconds], [3, "b", 4]);
  });

  it("takes quoted paths, and can leave the file out", () => {
    const { userKnownHosts } = settings("ProxyJump x", `-F none -o 'UserKnownHostsFile="/a b" /c'`);
    assert.deepEqual(userKnownHosts, ["/a b", "/c"]);
  });

  for (const [config, args, message] of [
    ["", "-o ProxyCommand='nc %h %p'", /ProxyCommand in the SSH arguments of node1 is not supported/],
    ["", "-J bastion", /ProxyJump .* is not supported/],
    ["", "-L 1:a:2", /'-L' .* is not supported/],
    ["", "-o", /needs a value/],
    ["", "-o Port", /Name=value/],
    ["", "-o 'Port=1", /Could not read the SSH arguments of node1/],
    ["", "-o StrictHostKeyChecking=maybe", /must be one of yes/],
    ["", "-i /%z", /Cannot fill in %z/],
    ["", "-F ~/missing", /Could not read .*missing/],
    ["Host *\n ForwardAgent yes", "", /ForwardAgent in .*config is not supported/],
    ["Include other", "", /Include in .*config is not supported/],
    ["Match exec true\n Port 2", "", /'Match exec' is not supported/],
  ]) {
    it(`refuses ${JSON.stringify(config || args)}`, () =>
      assert.throws(() => settings(config, args), message));
  }
});
