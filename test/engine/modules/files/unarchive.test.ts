import assert from "node:assert/strict";
import { statSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { it } from "mocha";
import { Header } from "tar/header";
import { scratch } from "../../../support/scratch.ts";
import { converge, modeOf, NOBODY, onEachToolset, ownerOf, read, shell, snapshot } from "./support.ts";

function archives() {
  const project = scratch({ "in/bin/tool": "tool", "in/doc/a.md": "a", "in/doc/b.txt": "b" });
  shell(
    `cd in; chmod 755 bin/tool; chmod 750 doc; ln -s tool bin/soft; ln bin/tool bin/hard
    tar -czf ../a.tar.gz .; tar -cJf ../a.tar.xz bin doc; tar -cf ../bare.tar bin/tool; cd ..; tar -czf nested.tgz in`,
    project,
  );
  return project;
}

/** An archive of empty members, which need not be ones that tar would write. */
function archiveOf(...members) {
  const blocks = members.map((member) => {
    const block = Buffer.alloc(512);
    new Header({ type: "File", mode: 0o644, size: 0, uid: 0, gid: 0, mtime: new Date(0), ...member }).encode(
      block,
    );
    return block;
  });
  return `${scratch({ "a.tar": Buffer.concat([...blocks, Buffer.alloc(1024)]) })}/a.tar`;
}

/** Holds `d/f`, which says "zipped". */
const ZIP =
  "UEsDBBQAAAAAAAAAIQBXaMLiBgAAAAYAAAADAAAAZC9memlwcGVkUEsBAhQDFAAAAAAAAAAhAFdowuIGAAAABgAAAAMAAAAAAAAAAAAAAKSBAAAAAGQvZlBLBQYAAAAAAQABADEAAAAnAAAAAAA=";

onEachToolset("unarchive", ({ unarchive }) => {
  const project = archives();
  const expected = snapshot(`${project}/in`);

  for (const [name, remote_src] of [
    ["a.tar.gz", false],
    ["a.tar.gz", true],
    ["a.tar.xz", false],
  ]) {
    it(`unpacks ${name} from the ${remote_src ? "host" : "project"}, and then repairs only what differs`, async () => {
      const dest = scratch();
      const args = { src: `${project}/${name}`, dest, remote_src };
      await converge(unarchive, args, dest);
      assert.deepEqual([snapshot(dest), modeOf(dest)], [expected, "700"]);
      const { ino } = statSync(`${dest}/bin/tool`);
      shell("printf B >doc/b.txt; chmod 600 doc/a.md; ln -sf other bin/soft", dest);
      await converge(unarchive, args, dest);
      assert.deepEqual([snapshot(dest), statSync(`${dest}/bin/tool`).ino], [expected, ino]);
    });

    it(`gives the contents of ${name} from the ${remote_src ? "host" : "project"} the task's attributes`, async () => {
      const dest = scratch();
      await converge(
        unarchive,
        { src: `${project}/${name}`, dest, remote_src, owner: "nobody", mode: "go=" },
        dest,
      );
      assert.deepEqual(
        [modeOf(dest, "bin/tool"), modeOf(dest, "doc"), ownerOf(dest, "bin/soft")],
        ["700", "700", `${NOBODY}:0`],
      );
    });
  }

  it("unpacks a zip archive", async () => {
    const [from, dest] = [scratch({ "a[1].zip": Buffer.from(ZIP, "base64") }), scratch()];
    await converge(unarchive, { src: `${from}/a[1].zip`, dest, remote_src: true }, dest);
    assert.equal(read(dest, "d/f"), "zipped");
  });

  it("strips, includes and excludes", async () => {
    const unpack = async (args) => {
      const dest = scratch();
      const { files } = await converge(
        unarchive,
        { src: "a.tar.gz", dest, list_files: true, ...args },
        dest,
        { project },
      );
      assert.deepEqual(
        files.map((name) => name.replace(/\/$/, "")).sort(),
        Object.keys(snapshot(dest)).sort(),
      );
      return files.sort().join(" ");
    };
    assert.equal(await unpack({ exclude: ["*.md", "bin"] }), "doc/ doc/b.txt");
    assert.equal(await unpack({ include: ["./bin/t*"] }), "bin/ bin/tool");
    assert.equal(await unpack({ src: "bare.tar", extra_opts: ["--strip-components=1"] }), "tool");
    assert.equal(await unpack({ src: "bare.tar" }), "bin/ bin/tool");
    assert.match(
      await unpack({ src: "nested.tgz", extra_opts: ["--strip-components", 1] }),
      /^bin\/ bin\/hard/,
    );
  });

  it("skips when `creates` exists, and names what is wrong", async () => {
    const dest = scratch();
    assert.equal((await unarchive({ src: "none", dest, creates: dest })).skipped, true);
    await assert.rejects(
      unarchive({ src: "a.tar.gz", dest: `${dest}/no` }, { project }),
      /no does not exist/,
    );
    await assert.rejects(unarchive({ src: `${dest}/no`, dest, remote_src: true }), /no is empty or missing/);
    await assert.rejects(
      unarchive({ src: "a.tar.gz", dest, extra_opts: ["-P"] }),
      /only be --strip-components/,
    );
  });

  it("unpacks nothing from a damaged archive", async () => {
    const [from, dest] = [archives(), scratch()];
    truncateSync(`${from}/a.tar.gz`, 150);
    writeFileSync(`${from}/page.tar.gz`, "<html>Not found</html>");
    for (const src of ["a.tar.gz", "page.tar.gz"]) {
      await assert.rejects(unarchive({ src, dest }, { project: from }), /tar\.gz/);
    }
    assert.deepEqual(snapshot(dest), {});
  });

  it("goes through the destination's own links only while they stay inside it", async () => {
    const out = scratch({ "dest/usr/bin/old": "", "outside/old": "" });
    symlinkSync("usr/bin", `${out}/dest/bin`);
    await converge(unarchive, { src: "bare.tar", dest: `${out}/dest` }, out, { project });
    assert.deepEqual([read(out, "dest/usr/bin/tool"), snapshot(out)["dest/bin"]], ["tool", "-> usr/bin"]);
    symlinkSync("../outside", `${out}/dest/doc`);
    await assert.rejects(
      unarchive({ src: "a.tar.gz", dest: `${out}/dest` }, { project }),
      /link .*doc, which leads out/,
    );
  });

  for (const remote_src of [false, true]) {
    it(`writes nothing outside its destination, from the ${remote_src ? "host" : "project"}`, async () => {
      const out = scratch({ "dest/kept": "", "outside/kept": "kept" });
      const outside = `${out}/outside`;
      for (const members of [
        [{ path: `../../../../../../..${outside}/new` }],
        [{ path: `${outside}/new` }],
        [{ path: "l", type: "SymbolicLink", linkpath: outside }, { path: "l/new" }],
        [{ path: "h", type: "Link", linkpath: `${outside}/kept` }],
      ]) {
        await unarchive({ src: archiveOf(...members), dest: `${out}/dest`, remote_src, mode: "0777" }).catch(
          () => {},
        );
        assert.deepEqual([snapshot(outside), statSync(`${outside}/kept`).nlink], [{ kept: "644 kept" }, 1]);
      }
    });
  }
});
