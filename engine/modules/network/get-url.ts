import { propertyDiff } from "../files/diff.ts";
import { observePath } from "../files/observe-path.ts";
import { statusResult } from "../files/status.ts";
import { attributeChange, checkWritable, writeArgs, writeOptionsOf } from "../files/write-file.ts";
import { flag } from "../flag.ts";
import { defineModule, TaskFailure } from "../module.ts";
import { describeHead, nameInUrl } from "./answer.ts";
import { REQUEST_ARGS, requestOf, timeoutArg } from "./args.ts";
import { checksumFor } from "./checksum.ts";
import {
  cacheHeadersFor,
  downloadFailure,
  placeFor,
  planSaving,
  planWithKept,
  READ_FOR_DIFF,
  secondsSince,
} from "./download.ts";
import { exchange } from "./exchange.ts";

const { validate: _, ...fileArgs } = writeArgs;

export const getUrl = defineModule({
  name: "get_url",
  summary:
    "Has the host download a file. It returns `checksum`, in place of Ansible's `md5sum`, `checksum_dest` and `src`.",
  args: {
    ...REQUEST_ARGS,
    dest: {
      type: "string",
      description:
        "The file on the host, or a directory to put it in under the server's name for it. Check mode downloads " +
        "it to compare, where Ansible only asks for its headers, and asks nothing if dest is missing.",
    },
    checksum: {
      type: "string",
      description:
        "`sha256:DIGEST`, or `sha256:URL` for a list of checksums; md5, sha1 and the other SHA-2 sizes work too. " +
        "A dest that matches is not downloaded again, and a download that does not match is not kept.",
    },
    force: flag("Download even if the checksum matches or the server says that dest is up to date."),
    timeout: timeoutArg(10),
    tmp_dest: {
      type: "string",
      description:
        "The directory that holds the download until it is checked. By default $TMPDIR, or else /var/tmp.",
    },
    ...fileArgs,
  },
  required: ["url", "dest"],
  async plan(args, task) {
    const { host, checkMode } = task;
    const request = requestOf(args, task);
    const dest = { ...writeOptionsOf(args), path: args.dest };
    const wanted = args.checksum ? await checksumFor(task, args.checksum, request) : undefined;
    const name = nameInUrl(request.url);
    const file = await observePath(host, {
      ...placeFor(args.dest, name),
      follow: true,
      checksum: wanted?.algorithm,
    });
    checkWritable(file, checkMode ? { folders: {} } : {});

    const url = request.url.href;
    const result = { url, dest: file.givenPath, elapsed: 0, ...statusResult(file.status) };
    const upToDate = (fields: object) => ({
      result: { ...result, ...fields },
      change: attributeChange(host, file, dest.attributes),
    });
    if (wanted && wanted.digest === file.checksum && !args.force)
      return upToDate({ msg: "file already exists" });
    // In a directory, the file's name is known only from the answer.
    const isNamed = !file.givenPath.endsWith(`/${name}`) || args.dest.endsWith(name);
    // An earlier task may be the one that would provide the server or the client.
    if (checkMode && !file.status && (isNamed || file.missingFolders.length > 0)) {
      return {
        result,
        change: { diffs: [propertyDiff(file.path, "state", "absent", "file")], apply: async () => {} },
      };
    }

    task.progress(`Downloading ${url}`);
    const start = performance.now();
    const cacheHeaders = cacheHeadersFor(
      isNamed ? file : undefined,
      args.force || (!!wanted && !!file.status),
    );
    const answer = await exchange(
      host,
      { ...request, cacheHeaders },
      {
        read: task.wantsDiff ? READ_FOR_DIFF : undefined,
        keep: { statuses: [200], algorithm: wanted?.algorithm, within: args.tmp_dest },
      },
    );
    const { kept, status } = answer;
    const fields = { url, status_code: status, msg: describeHead(answer), elapsed: secondsSince(start) };
    if (status === 304 && file.status && !wanted) return upToDate(fields);
    if (!kept) throw downloadFailure(request, answer);
    return planWithKept(task, kept, async () => {
      if (wanted && kept.digest !== wanted.digest) {
        const message = `The ${wanted.algorithm} checksum of ${url} is ${kept.digest}, not ${wanted.digest}`;
        throw new TaskFailure(message, { url, dest: file.path });
      }
      const plan = await planSaving(task, dest, answer, kept);
      return { ...plan, result: { ...plan.result, ...fields, checksum_src: kept.sha1 } };
    });
  },
});
