import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { appendFileSync, chmodSync, readFileSync, statSync, truncateSync } from "node:fs";
import { it } from "mocha";
import { scratch } from "../../../support/scratch.ts";
import { converge, modeOf, modulesOn, onEachToolset, read, shell, snapshot } from "./support.ts";

const digest = (algorithm, data) => createHash(algorithm).update(data).digest("hex");

onEachToolset("stat, slurp and fetch", ({ stat, slurp, fetch }, host) => {
  it("describes files, links and what is missing", async () => {
    const data = randomBytes(5000);
    const out = scratch({ f: data });
    shell("chmod 4640 f; ln -s f l; ln -s no/where dangling; ln -s loop loop; mkfifo pipe", out);
    const { stat: found, roundTrips } = await stat({
      path: `${out}/l`,
      follow: true,
      checksum_algorithm: "sha256",
    });
    assert.deepEqual(
      [found.isreg, found.mode, found.isuid, found.rgrp, found.roth, found.size, found.pw_name, roundTrips],
      [true, "4640", true, true, false, 5000, "root", 1],
    );
    assert.deepEqual([found.checksum, found.inode], [digest("sha256", data), statSync(`${out}/f`).ino]);
    assert.equal(Math.floor(found.mtime), Math.floor(statSync(`${out}/f`).mtimeMs / 1000));
    const { stat: link } = await stat({ path: `${out}/l` });
    assert.deepEqual(
      [link.islnk, link.lnk_target, link.lnk_source, link.checksum],
      [true, "f", `${out}/f`, undefined],
    );
    assert.equal((await stat({ path: `${out}/pipe` })).stat.isfifo, true);
    assert.deepEqual((await stat({ path: `${out}/dangling`, follow: true })).stat, { exists: false });
    await assert.rejects(stat({ path: `${out}/loop`, follow: true }), /Could not look at/);
  });

  it("slurps any bytes, and files that misstate their size", async () => {
    const data = Buffer.from(Array.from({ length: 255 }, (_, index) => index + 1));
    const out = scratch({ f: data, huge: "" });
    truncateSync(`${out}/huge`, 65 * 1024 * 1024);
    assert.equal((await slurp({ src: `${out}/f` })).content, data.toString("base64"));
    assert.equal(atob((await slurp({ path: "/proc/sys/kernel/ostype" })).content), "Linux\n");
    await assert.rejects(slurp({ src: `${out}/huge` }), /huge is larger than 64 MiB/);
    await assert.rejects(slurp({ src: `${out}/none` }), /none does not exist/);
  });

  it("fetches a large file under the host's name, and again only when it differs", async () => {
    const [from, out] = [scratch({ f: randomBytes(300_000) }), scratch()];
    const options = { variables: { playbook_dir: out } };
    const { dest, checksum } = await converge(fetch, { src: `${from}/f`, dest: "got" }, out, options);
    assert.deepEqual(
      [dest, checksum],
      [`${out}/got/host${from}/f`, digest("sha1", readFileSync(`${from}/f`))],
    );
    chmodSync(dest, 0o600);
    appendFileSync(`${from}/f`, "more");
    await converge(fetch, { src: `${from}/f`, dest: "got" }, out, options);
    assert.ok(readFileSync(dest).equals(readFileSync(`${from}/f`)));
    assert.equal(modeOf(dest), "600");
  });

  it("fetches a small file in one round trip, and may ignore a missing one", async () => {
    const [from, out] = [scratch({ f: "text" }), scratch()];
    const args = { src: `${from}/f`, dest: `${out}/`, flat: true };
    const { changed, roundTrips, diffs } = await fetch(args, { diff: true });
    assert.deepEqual([changed, roundTrips, diffs[0].after, read(out, "f")], [true, 1, "text", "text"]);
    assert.equal((await fetch(args)).changed, false);
    await assert.rejects(fetch({ ...args, dest: out }), /is a directory/);
    await assert.rejects(fetch({ ...args, src: `${from}/none` }), /none does not exist/);
    assert.equal((await fetch({ ...args, src: `${from}/none`, fail_on_missing: false })).changed, false);
  });

  it("saves nothing if the file changes or vanishes on the way", async () => {
    for (const [command, message] of [
      ["echo more >>f", /changed while/],
      ["rm f", /Could not read/],
    ]) {
      const [from, out] = [scratch({ f: randomBytes(200_000) }), scratch()];
      const meddling = {
        run(script, options) {
          if (options?.stdout) shell(command, from);
          return host.run(script, options);
        },
      };
      await assert.rejects(
        modulesOn(meddling).fetch({ src: `${from}/f`, dest: `${out}/f`, flat: true }),
        message,
      );
      assert.deepEqual(snapshot(out), {});
    }
  });

  it("stays inside its destination, whatever the source's path or the host's home", async () => {
    const [from, out] = [scratch({ f: "text" }), scratch()];
    const HOME = `/../..${from}`;
    const odd = modulesOn({ run: (script, options) => host.run(script, { ...options, env: { HOME } }) });
    for (const src of ["~/f", `${HOME}/f`]) {
      assert.equal((await odd.fetch({ src, dest: `${out}/a/b` })).dest, `${out}/a/b/host${from}/f`);
    }
  });
});
