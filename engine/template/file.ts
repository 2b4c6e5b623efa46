import { readText } from "../yaml/read.ts";
import { compileTemplate, type Template } from "./template.ts";

/** A template file of the project, with whichever line ending it was saved. */
export const readTemplate = (file: string): Template =>
  compileTemplate(readText(file).replaceAll("\r\n", "\n"), { file, line: 1, column: 1 });
