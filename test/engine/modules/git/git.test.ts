import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { describe, it } from "mocha";
import { git as gitModule } from "../../../../engine/modules/git/git.ts";
import { runModule } from "../../../support/modules.ts";
import { ensurePackages } from "../../../support/packages.ts";
import { fc } from "../../../support/properties.ts";
import { scratch } from "../../../support/scratch.ts";
import { startSshd } from "../../../support/sshd.ts";
import { busyboxFolder, folderOfPrograms } from "../commands/shells.ts";
import { awkward, PIECES } from "../../../support/awkward.ts";
import { modeOf, read, shellHost } from "../files/support.ts";
import { guarded, processArguments, serve } from "../network/support.ts";

ensurePackages({ git: "git", ssh: "openssh-client" });

const HOME = scratch({
  ".gitconfig":
    '[user]\nname = t\nemail = t@example.com\n[protocol "file"]\nallow = always\n[credential]\nhelper = store\n',
});
const inRepo = (cwd, ...args) =>
  execFileSync("git", args, {
    cwd,
    env: { HOME, PATH: process.env.PATH },
    encoding: "utf8",
    stdio: "pipe",
  }).trim();

function commit(repo, text, file = "f") {
  writeFileSync(`${repo}/${file}`, text);
  inRepo(repo, "add", ".");
  inRepo(repo, "commit", "-m", text);
  return inRepo(repo, "rev-parse", "HEAD");
}

/** `main` has "one", tagged v1, and "two". `side` goes on to "three". */
function upstream(repo = scratch()) {
  inRepo(repo, "init", "-b", "main");
  const one = commit(repo, "one");
  inRepo(repo, "tag", "-am", "v1", "v1");
  const two = commit(repo, "two");
  inRepo(repo, "switch", "-c", "side");
  const three = commit(repo, "three");
  inRepo(repo, "switch", "main");
  return { repo, dest: `${scratch()}/a/b`, one, two, three };
}

/** Answers as git's own HTTP server does. */
function backend(root, { method, url, headers, body }) {
  const [PATH_INFO, QUERY_STRING = ""] = url.split("?");
  const env = {
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: "1",
    REQUEST_METHOD: method,
    PATH_INFO,
    QUERY_STRING,
    CONTENT_TYPE: headers["content-type"],
  };
  const output = execFileSync("git", ["http-backend"], {
    env: { ...env, PATH: process.env.PATH },
    input: body,
  });
  const end = output.indexOf("\r\n\r\n");
  return [
    200,
    { "Content-Type": /Content-Type: (.*)/.exec(output.toString("utf8", 0, end))[1] },
    output.subarray(end + 4),
  ];
}

describe("git", () => {
  const host = shellHost(
    `env -i HOME=${HOME} PATH=${folderOfPrograms({ git: "git", ssh: "ssh" })}:${busyboxFolder()}`,
  );
  const git = (args, options?) => runModule(host, gitModule, args, options);

  async function converge(args) {
    const predicted = await git(args, { check: true, diff: true });
    const [first, second] = [await git(args), await git(args)];
    assert.deepEqual(
      [predicted.changed, first.changed, first.before, first.roundTrips, second.changed, second.roundTrips],
      [true, true, predicted.before, 2, false, 1],
    );
    return { ...first, diffs: predicted.diffs };
  }

  for (const options of [{}, { depth: 1 }, { single_branch: true, remote: "up" }]) {
    it(`moves between branches, tags and commits with ${JSON.stringify(options)}`, async () => {
      const { repo, dest, one, two, three } = upstream();
      const at = async (version) => {
        const { after } = await converge({ repo, dest, version, ...options });
        return [after, read(dest, "f"), inRepo(dest, "branch", "--show-current")];
      };
      assert.deepEqual(await at("HEAD"), [two, "two", "main"]);
      const four = commit(repo, "four");
      assert.deepEqual(await at("HEAD"), [four, "four", "main"]);
      assert.equal(inRepo(dest, "rev-list", "--count", "HEAD"), options.depth ? "1" : "3");
      assert.deepEqual(await at("side"), [three, "three", "side"]);
      assert.deepEqual(await at("v1"), [one, "one", ""]);
      assert.deepEqual(await at(three), [three, "three", ""]);
      assert.deepEqual(await at(two.slice(0, 8)), [two, "two", ""]);
      assert.deepEqual(await at("HEAD"), [four, "four", "main"]);
    });
  }

  it("clones straight to a version, and leaves no clone if there is none", async () => {
    const { repo, one, two } = upstream();
    inRepo(repo, "update-ref", "refs/pull/1", one);
    for (const args of [
      { version: "v1" },
      { version: one, depth: 1 },
      { version: "pr/1", refspec: "+refs/pull/*:refs/remotes/pr/*" },
    ]) {
      const all = { repo, dest: scratch(), umask: "077", ...args };
      assert.deepEqual(
        [(await git(all)).after, (await git(all)).changed, modeOf(all.dest, "f")],
        [one, false, "600"],
      );
    }
    const dest = scratch();
    await assert.rejects(git({ repo, dest, version: "nope" }), /has no branch, tag or commit 'nope'/);
    assert.equal((await git({ repo, dest, clone: false })).after, two);
    assert.deepEqual(readdirSync(dest), []);
    await assert.rejects(
      git({ repo, dest: scratch({ x: "" }) }),
      /neither a git repository nor an empty directory/,
    );
    await assert.rejects(git({ repo: `${repo}/none`, dest }), /does not appear to be a git repository/);
  });

  it("loses no local work without force", async () => {
    const { repo, dest, two } = upstream();
    await git({ repo, dest });
    writeFileSync(`${dest}/f`, "mine");
    await assert.rejects(git({ repo, dest }), /Local modifications exist/);
    assert.equal((await git({ repo, dest, update: false })).changed, false);
    await converge({ repo, dest, force: true });
    commit(dest, "mine");
    await assert.rejects(git({ repo, dest }), /has commits that were never pushed/);
    assert.equal((await converge({ repo, dest, force: true })).after, two);
    commit(repo, "theirs", "g");
    writeFileSync(`${dest}/g`, "mine");
    await assert.rejects(git({ repo, dest }), /untracked working tree files would be overwritten/);
    assert.equal(read(dest, "g"), "mine");
  });

  it("follows a rewritten branch, a moved tag and a new URL", async () => {
    const { repo, dest, one, two, three } = upstream();
    await git({ repo, dest });
    inRepo(repo, "reset", "--hard", one);
    assert.deepEqual((await converge({ repo, dest })).diffs, [
      { path: dest, before: `commit: ${two}\n`, after: `commit: ${one}\n` },
    ]);
    inRepo(repo, "tag", "-f", "v1", three);
    assert.equal((await converge({ repo, dest, version: "v1" })).after, three);
    assert.equal((await git({ repo: `file://${repo}`, dest, version: "v1" })).changed, false);
    assert.equal((await converge({ repo: `${repo}/.git`, dest, version: "v1" })).remote_url_changed, true);
  });

  it("keeps submodules and bare clones up to date", async () => {
    const [{ repo, dest }, inner, bare] = [upstream(), upstream(), scratch()];
    inRepo(repo, "submodule", "add", inner.repo, "sub");
    commit(repo, "with sub");
    await converge({ repo, dest, recursive: false });
    assert.equal((await converge({ repo, dest })).submodules_changed, true);
    inRepo(`${dest}/sub`, "checkout", inner.one);
    await converge({ repo, dest });
    assert.equal(read(dest, "sub/f"), "two");
    await converge({ repo, dest: bare, bare: true });
    inRepo(repo, "branch", "new");
    await converge({ repo, dest: bare, bare: true });
    assert.equal(inRepo(bare, "show", "new:f"), "with sub");
  });

  it("keeps a password out of arguments and files, and from another server", async () => {
    const [{ repo, dest }, secret, views] = [upstream(), randomUUID(), []];
    const password = `${secret} '"$x@é`;
    const answer = guarded("me", password, (request) => {
      views.push(processArguments());
      return backend(repo, request);
    });
    const withLogin = (url) => `${url.replace("//", `//me:${encodeURIComponent(password)}@`)}/.git`;
    const server = await serve(answer);
    await converge({ repo: withLogin(server.url), dest });
    assert.match(views.join(), /git-remote-http/);
    assert.ok(
      ![...views, read(dest, ".git/config")].join().includes(secret) &&
        !existsSync(`${HOME}/.git-credentials`),
    );

    const other = await serve(answer);
    const moved = await serve(guarded("me", password, ({ url }) => [302, { Location: other.url + url }]));
    await assert.rejects(
      git({ repo: withLogin(moved.url), dest: scratch() }),
      /Could not look at http:\/\/127/,
    );
    assert.deepEqual([...new Set(other.seen.map(({ headers }) => headers.authorization))], [undefined]);
  });

  it("clones over SSH with a given key, from a server that it was told to accept", async () => {
    const [{ repo, dest, two }, sshd] = [upstream(), await startSshd()];
    try {
      const key_file = `${scratch()}/my key`;
      copyFileSync(sshd.key, key_file);
      const ssh_opts = `-F none -o 'UserKnownHostsFile ${scratch()}/known'`;
      const args = { repo: `ssh://root@127.0.0.1:${sshd.port}${repo}`, dest, key_file, ssh_opts };
      await assert.rejects(git(args), /[Hh]ost key/);
      assert.equal((await git({ ...args, accept_newhostkey: true })).after, two);
    } finally {
      await sshd.stop();
    }
  });

  it("passes awkward paths and branches unharmed, and refuses what git cannot name", async () => {
    const property = fc.asyncProperty(awkward, async (name) => {
      const root = scratch({ [`-${name}/f`]: "" });
      const { repo, three } = upstream(`${root}/-${name}`);
      const [version, dest] = [`b${name.replace(/[\s~*\\]/g, "_")}`, `${root}/to/-${name}`];
      inRepo(repo, "branch", version, three);
      assert.equal((await converge({ repo, dest, version })).after, three);
      assert.equal(inRepo(dest, "branch", "--show-current"), version);
    });
    await fc.assert(property, { numRuns: 4, examples: [[PIECES.join("")], ["a\n"]] });
    for (const version of ["-x", "a b", "a\nb"]) {
      await assert.rejects(
        git({ repo: scratch(), dest: scratch(), version }),
        /version cannot start with a dash or hold a blank/,
      );
    }
  });
});
