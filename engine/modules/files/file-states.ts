// What each `state` of the file module takes, decided from what was observed.
import { posix } from "node:path";
import { KeelsonError } from "../../errors.ts";
import { sh, type Script } from "../../transport/script.ts";
import type { Diff } from "../module.ts";
import {
  adjustCommands,
  adjustExisting,
  adjustNew,
  attributeDiff,
  makeFolderCommands,
  type Attributes,
} from "./attributes.ts";
import { propertyDiff } from "./diff.ts";
import type { Observed } from "./observe-path.ts";
import { exactPath } from "./paths.ts";
import { enterStage, moveInto } from "./staging.ts";
import { identityOf, stateOf, type Status } from "./status.ts";
import { timeCommands, type Times } from "./times.ts";

export interface Wanted extends Attributes {
  readonly times: Times;
}

/** There is nothing to do if there are no commands. */
export interface Work {
  readonly commands: readonly Script[];
  readonly diffs: readonly Diff[];
}

export const NO_WORK: Work = { commands: [], diffs: [] };

export const both = (first: Work, second: Work): Work => ({
  commands: [...first.commands, ...second.commands],
  diffs: [...first.diffs, ...second.diffs],
});

const stateDiff = ({ path, status }: Observed, state: string) =>
  propertyDiff(path, "state", stateOf(status), state);

/** Gives existing paths the attributes and times that they lack. */
export function correct(
  paths: readonly { path: string; status: Status }[],
  wanted: Wanted,
  umask: number,
): Work {
  const corrections = paths.flatMap(({ path, status }) => {
    const adjustment = adjustExisting(path, status, wanted, umask);
    return adjustment ? [{ status, adjustment }] : [];
  });
  return {
    commands: [
      ...timeCommands(paths, wanted.times),
      ...adjustCommands(corrections.map(({ adjustment }) => adjustment)),
    ],
    diffs: corrections.map(({ status, adjustment }) => attributeDiff(status, adjustment)),
  };
}

export function createDirectory(observed: Observed, wanted: Wanted): Work {
  const { path, missingFolders, umask } = observed;
  return {
    commands: [
      ...makeFolderCommands([...missingFolders, path], wanted, umask),
      ...timeCommands([{ path }], wanted.times),
    ],
    diffs: [stateDiff(observed, "directory")],
  };
}

/** Builds something under the observed path's name in a stage, and renames it into place. */
function viaStage({ path }: Observed, build: (staged: string) => Script[]): Script[] {
  const [folder, staged] = [posix.dirname(path), `./${posix.basename(path)}`];
  return [enterStage(exactPath(folder)), ...build(staged), moveInto([exactPath(staged)], folder)];
}

export function createEmptyFile(observed: Observed, wanted: Wanted): Work {
  const { path, umask } = observed;
  const commands = viaStage(observed, (staged) => [
    // Whoever opened it under a wider mode could read all that is written later.
    sh`true >${exactPath(staged)}`,
    ...timeCommands([{ path: staged }], wanted.times),
    ...adjustCommands([adjustNew(staged, "file", wanted, umask)]),
  ]);
  const rename = commands.splice(-1);
  return {
    commands: [...commands, sh`[ -e ${exactPath(path)} ] || ${rename}`],
    diffs: [stateDiff(observed, "file")],
  };
}

function checkReplaceable({ path, status }: Observed, force: boolean): void {
  if (!status || status.type === "link" || force) return;
  throw new KeelsonError(`Refusing to replace the ${status.type} ${path} with a link`, {
    hint: "Set force to allow it.",
  });
}

function link(observed: Observed, ln: Script): Script[] {
  const { path, status } = observed;
  if (!status) return [sh`${ln} ${exactPath(path)}`];
  const makeWay = status.type === "directory" ? [sh`rmdir ${exactPath(path)}`] : [];
  return viaStage(observed, (staged) => [sh`${ln} ${exactPath(staged)}`, ...makeWay]);
}

export function symbolicLink(observed: Observed, target: string, force: boolean): Work {
  const { path, linkTarget } = observed;
  if (linkTarget === target) return NO_WORK;
  checkReplaceable(observed, force);
  return {
    commands: link(observed, sh`ln -sn -- ${exactPath(target)}`),
    diffs: [linkTarget ? propertyDiff(path, "src", linkTarget, target) : stateDiff(observed, "link")],
  };
}

export function hardLink(observed: Observed, source: { path: string; status: Status }, force: boolean): Work {
  if (observed.status && identityOf(observed.status) === identityOf(source.status)) return NO_WORK;
  checkReplaceable(observed, force);
  return {
    commands: link(observed, sh`ln -n ${exactPath(source.path)}`),
    diffs: [stateDiff(observed, "hard")],
  };
}
