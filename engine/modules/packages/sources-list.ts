// apt's one-line sources, as sources.list(5) describes them.
import { KeelsonError } from "../../errors.ts";
import { splitLines, terminated } from "../files/lines.ts";
import { withoutLogin } from "../network/request.ts";

const SOURCE = /^deb(?:-src)? (?:\[[^\]]*\] )?([a-z][\w+.-]*:\S+) (?:\S*\/|\S*[^\s/](?: \S+)+)$/i;

/** The line's source with single spaces and no comment, whether or not it is commented out. */
const sourceIn = (line: string) =>
  line
    .replace(/^\s*#/, "")
    .replace(/#.*/s, "")
    .trim()
    .replace(/[ \t]+/g, " ");

const isDisabled = (line: string) => line.trimStart().startsWith("#");

/** The source in its plain form. One bad line would stop apt from reading any. */
export function checkedSource(repo: string): string {
  if (repo.startsWith("ppa:")) {
    throw new KeelsonError(`apt_repository does not look up ${repo}`, {
      hint: "Give deb822_repository the PPA's URL, and its key as signed_by.",
    });
  }
  const source = sourceIn(repo);
  if (!isDisabled(repo) && !/[\r\n]/.test(repo.trim()) && SOURCE.test(source)) return source;
  throw new KeelsonError(`${JSON.stringify(withoutLogin(repo))} is not a line for sources.list`, {
    hint: "Write it like 'deb [OPTIONS] URL SUITE COMPONENT'.",
  });
}

/** Ansible's name for a source's file, so that either finds what the other wrote. */
export const suggestedFile = (source: string): string =>
  (SOURCE.exec(source)?.[1] ?? "")
    .replace(/\w+:\/\//g, "")
    .replace(/^[^@]*@/, "")
    .split(/[^a-z\d]+/i)
    .filter(Boolean)
    .join("_");

export const mentions = (text: string, source: string): boolean =>
  splitLines(text).some((line) => sourceIn(line) === source);

const isActive = (line: string, source: string) => !isDisabled(line) && sourceIn(line) === source;

export const enables = (text: string, source: string): boolean =>
  splitLines(text).some((line) => isActive(line, source));

/** Takes the `#` from the source's line, or else adds one. */
export function withSource(text: string, source: string): string {
  if (enables(text, source)) return text;
  const lines = splitLines(text);
  const index = lines.findIndex((line) => sourceIn(line) === source);
  if (index < 0) return `${terminated(text)}${source}\n`;
  return lines.map((line, at) => (at === index ? line.replace(/^\s*#\s*/, "") : line)).join("");
}

export const withoutSource = (text: string, source: string): string =>
  splitLines(text)
    .filter((line) => !isActive(line, source))
    .join("");
