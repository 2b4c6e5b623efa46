// Handlebars' rules for white space around tags. Its own pass loses track in an {{else if}} chain, and leaves
// the indentation of the closing tag in the output, which breaks YAML.
import type { Block, Content, Program, Strip } from "handlebars/dist/cjs/handlebars/compiler/base.js";

interface Tag {
  readonly type: "Tag";
  readonly strip: Strip | undefined;
  /** Takes its whole line with it, if it is alone there. */
  readonly silent: boolean;
}

const silent = (strip: Strip | undefined): Tag => ({ type: "Tag", strip, silent: true });

/** All of a block but its closing tag, which the links of a chain share. */
function flattenBlock({ openStrip, program, inverse, inverseStrip }: Block, into: (Content | Tag)[]): void {
  into.push(silent(openStrip));
  flatten(program, into);
  const link = inverse?.chained ? inverse.body[0] : undefined;
  if (link?.type === "BlockStatement") flattenBlock(link, into);
  else if (inverse) {
    into.push(silent(inverseStrip));
    flatten(inverse, into);
  }
}

function flatten(program: Program | undefined, into: (Content | Tag)[]): void {
  for (const statement of program?.body ?? []) {
    if (statement.type === "ContentStatement") into.push(statement);
    else if (statement.type === "BlockStatement") {
      flattenBlock(statement, into);
      into.push(silent(statement.closeStrip));
    } else into.push({ type: "Tag", strip: statement.strip, silent: statement.type === "CommentStatement" });
  }
}

function isAlone(parts: readonly (Content | Tag)[], index: number): boolean {
  const [before, after] = [parts[index - 1], parts[index + 1]];
  if (before?.type === "Tag" || after?.type === "Tag") return false;
  const previous = (index <= 1 ? "\n" : "") + (before?.original ?? "");
  const next = (after?.original ?? "") + (index >= parts.length - 2 ? "\n" : "");
  return previous.includes("\n", previous.trimEnd().length) && /^[^\S\n]*\n/.test(next);
}

/** Applies `~`, and removes each line that holds nothing but a block's tag or a comment. */
export function trimWhitespace(program: Program): Program {
  const parts: (Content | Tag)[] = [];
  flatten(program, parts);
  parts.forEach((tag, index) => {
    if (tag.type !== "Tag") return;
    const [before, after] = [parts[index - 1], parts[index + 1]];
    const alone = tag.silent && isAlone(parts, index);
    if (before?.type === "ContentStatement") {
      if (tag.strip?.open) before.value = before.value.trimEnd();
      else if (alone) before.value = before.value.replace(/(?<![ \t])[ \t]+$/, "");
    }
    if (after?.type === "ContentStatement") {
      if (tag.strip?.close) after.value = after.value.trimStart();
      else if (alone) after.value = after.value.replace(/^[ \t]*\r?\n?/, "");
    }
  });
  return program;
}
