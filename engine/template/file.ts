import type { ValueMap } from "../values.ts";
import { readText } from "../yaml/read.ts";
import { compileTemplate, type Template } from "./template.ts";

/** A template file of the project, with whichever line ending it was saved. */
export const templateOfFile = (file: string, text: string): Template =>
  compileTemplate(text.replaceAll("\r\n", "\n"), { file, line: 1, column: 1 });

export const readTemplate = (file: string): Template => templateOfFile(file, readText(file));

/** What every template file can use. `name` is how the task wrote it. */
export const templateVariables = (name: string, file: string): ValueMap => ({
  ansible_managed: "Ansible managed",
  template_path: name,
  template_fullpath: file,
});
