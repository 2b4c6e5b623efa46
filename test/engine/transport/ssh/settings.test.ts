import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { before, describe, it } from "mocha";
import { Routes } from "../../../../engine/transport/ssh/config/route.ts";
import { ownSurroundings } from "../../../../engine/transport/ssh/surroundings.ts";
import { ensurePackages } from "../../../support/packages.ts";
import { fc } from "../../../support/properties.ts";
import { scratch } from "../../../support/scratch.ts";
import { isolate, target } from "../support.ts";

/** `files` are relative to the home folder, where `etc` stands in for /etc. */
function settings(config, args, variables = {}, files = {}) {
  process.env.HOME = scratch({ ".ssh/config": config, ...files });
  const own = ownSurroundings();
  const moved = (path) => path.replace(/^\/etc\//, `${own.home}/etc/`);
  const surroundings = {
    ...own,
    read: (path) => own.read(moved(path)),
    list: (path) => own.list(moved(path)),
  };
  return new Routes(surroundings, 30).to(target({ ansible_ssh_common_args: args, ...variables }));
}

const hopsOf = ({ jump }) => (jump ? [...hopsOf(jump), `${jump.user}@${jump.address}:${jump.port}`] : []);

/** The options that each system sets out of the box, with shorter lists. */
const STOCK = {
  Debian: {
    "etc/ssh/ssh_config": `Include /etc/ssh/ssh_config.d/*.conf
      Host *\n SendEnv LANG LC_* COLORTERM NO_COLOR\n HashKnownHosts yes\n GSSAPIAuthentication yes`,
    "etc/ssh/ssh_config.d/20-systemd.conf":
      "Host unix/* vsock/*\n ProxyCommand proxy %h %p\n ProxyUseFdpass yes",
  },
  RHEL: {
    "etc/ssh/ssh_config": "Include /etc/ssh/ssh_config.d/*.conf",
    "etc/ssh/ssh_config.d/50-redhat.conf": `Match final all
      Include /etc/crypto-policies/back-ends/openssh.config
      GSSAPIAuthentication yes\n ForwardX11Trusted yes\n SendEnv LANG LC_CTYPE LANGUAGE\n SendEnv XMODIFIERS`,
    "etc/crypto-policies/back-ends/openssh.config": `Ciphers aes256-gcm@openssh.com,aes256-ctr
      MACs hmac-sha2-256-etm@openssh.com,hmac-sha1\n GSSAPIKexAlgorithms gss-curve25519-sha256-
      KexAlgorithms curve25519-sha256\n PubkeyAcceptedAlgorithms ssh-ed25519,rsa-sha2-256
      HostbasedAcceptedAlgorithms ssh-ed25519\n CASignatureAlgorithms ssh-ed25519\n RequiredRSASize 2048`,
  },
  macOS: {
    "etc/ssh/ssh_config": "Include /etc/ssh/ssh_config.d/*\nHost *\n SendEnv LANG LC_*",
    "etc/ssh/ssh_config.d/100-macos.conf": "Host *\n Include /etc/ssh/crypto.conf",
    "etc/ssh/crypto.conf":
      "Ciphers ^aes128-gcm@openssh.com\nKexAlgorithms ^ecdh-sha2-nistp256\nMACs ^hmac-sha2-256",
  },
};

describe("SSH settings", () => {
  isolate();
  before(() => ensurePackages({ ssh: "openssh-client" }));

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

  it("follows Include in order, within its block, and ahead of the system's file", () => {
    const { port, user, keyFiles } = settings(
      "Host other\nInclude never\nHost node1\nInclude d/* missing\nUser ann",
      "",
      {},
      {
        ".ssh/never": "Port 1",
        ".ssh/d/.hidden": "Port 2",
        ".ssh/d/b": "Port 3\nIdentityFile /b\nHost other",
        ".ssh/d/a": "Port 4\nIdentityFile /a",
        ".ssh/d/folder/c": "IdentityFile /c",
        "etc/ssh/ssh_config": "User bob\nInclude more",
        "etc/ssh/more": "IdentityFile /system",
      },
    );
    assert.deepEqual([port, user, keyFiles], [4, "ann", ["/a", "/b", "/system"]]);
  });

  it("gives each jump host its own settings, and only the first its own jump", () => {
    const config = "Host a\nProxyJump ssh://first@z:9\nHost b\nProxyJump ignored\nPort 2\nHost *\nUser ann";
    assert.deepEqual(
      hopsOf(settings(config, "-J a,b,x@y@[::1]:3", { ansible_user: "bob", ansible_port: 7 })),
      ["first@z:9", "ann@a:22", "ann@b:2", "x@y@::1:3"],
    );
    assert.deepEqual(hopsOf(settings("ProxyJump a", "-o ProxyCommand=none")), []);
    assert.deepEqual(hopsOf(settings("", "-o ProxyCommand='ssh -qp2 -W %h:%p u@a'")), ["u@a:2"]);
  });

  for (const [system, files] of Object.entries(STOCK)) {
    it(`keeps to ssh2 under the stock files of ${system}`, () => {
      const { beyondSsh2, hashesKnownHosts, leastRsaBits } = settings("", "", {}, files);
      assert.deepEqual(
        [beyondSsh2, hashesKnownHosts, leastRsaBits],
        [[], system === "Debian", system === "RHEL" ? 2048 : 1024],
      );
    });
  }

  for (const line of [
    "ProxyCommand nc %h %p",
    "ProxyCommand ssh -W %h:%p $BASTION",
    "CertificateFile /certificate",
    "PKCS11Provider /library.so",
    "GSSAPIDelegateCredentials yes",
    "Ciphers aes128-cbc",
    "SendEnv TOKEN",
    "FromTheFuture yes",
  ]) {
    it(`leaves ${line} to the system's ssh, for the hosts that it applies to`, () => {
      assert.deepEqual(settings(`Host node1\n${line}`, "").beyondSsh2, [
        `${line.split(" ")[0]} in ${process.env.HOME}/.ssh/config:2`,
      ]);
      assert.deepEqual(
        settings(`Host other\n${line}\nMatch host other exec true\n${line}`, "").beyondSsh2,
        [],
      );
    });
  }

  it("agrees with ssh -G", () => {
    const one = (...choices) => fc.constantFrom(...choices);
    const joined = (...parts) => fc.tuple(...parts).map((words) => words.join(""));
    const pattern = one("*", "node?", "NODE1", "!node1", "real", "*.example", "ann", "!ann");
    const criterion = fc.oneof(
      one("final", "canonical", "!canonical"),
      joined(one("", "!"), one("host ", "originalhost ", "User "), pattern, one("", ",*", ",real")),
    );
    const line = fc.oneof(
      joined(one("Host ", "host="), pattern, one("", " *", " real # node1")),
      joined(one("Match "), criterion, one(" "), criterion),
      one("Match all", "Match final all", "# Port 9", ""),
      joined(one("Port ", "\tport = "), one("1", "2 # two", '"3"')),
      joined(one("User "), one("ann", "'bob'", "a#b")),
      joined(one("HostName "), one("real", "%h.example")),
      joined(one("IdentityFile "), one("/a", '"/b c"', "/d\\ e", "/f=g", '/h"i j"k', "/l\\m")),
    );
    const property = fc.property(fc.array(line, { minLength: 12, maxLength: 20 }), (lines) => {
      const ours = settings(`${lines.join("\n")}\nMatch all\nIdentityFile /last`, "");
      const said = String(execFileSync("ssh", ["-TGF", `${process.env.HOME}/.ssh/config`, "node1"]));
      const all = (name) => [...said.matchAll(new RegExp(`^${name} (.*)`, "gm"))].map(([, value]) => value);
      assert.deepEqual(
        [ours.address, String(ours.port), ours.user, ...ours.keyFiles],
        ["hostname", "port", "user", "identityfile"].flatMap(all),
      );
    });
    fc.assert(property, { numRuns: 60 });
  });

  for (const [config, args, message] of [
    ["", "-L 1:a:2", /'-L' .* is not supported/],
    ["", "-o", /needs a value/],
    ["", "-o Port", /Name=value/],
    ["", "-o 'Port=1", /Could not read the SSH arguments of node1/],
    ["", "-o StrictHostKeyChecking=maybe", /must be one of yes/],
    ["", "-i /%z", /Cannot fill in %z/],
    ["", "-J a,b:99999", /ProxyJump in the SSH arguments of node1 must list .* not 'b:99999'/],
    ["\nPort", "", /'Port' in .*config:2 must have the form/],
    ['User "ann', "", /User in .*config:1 has a quote that is not closed/],
    ["Match host", "", /'Match host' in .*config:1 needs a value/],
    ["Include config", "", /Include in .*config:1 never ends/],
    ["ProxyJump bastion", "", /ProxyJump in .*config:1 leads in a circle, through bastion/],
    ["", "-F ~/missing", /Could not read .*missing/],
  ]) {
    it(`refuses ${JSON.stringify(config || args)}`, () =>
      assert.throws(() => settings(config, args), message));
  }
});
