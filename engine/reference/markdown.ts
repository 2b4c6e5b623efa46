// The pieces of which generated pages are made.

const row = (cells: readonly string[]) =>
  `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;

export const table = (headings: readonly string[], rows: readonly (readonly string[])[]) =>
  rows.length === 0 ? "" : [headings, headings.map(() => "---"), ...rows].map(row).join("\n");

export const sentences = (...parts: string[]) => parts.filter(Boolean).join(" ");

export const blocks = (...parts: string[]) => parts.filter(Boolean).join("\n\n");

export const links = (titles: readonly string[]) =>
  titles.map((title) => `[${title}](#${title.toLowerCase().replaceAll(" ", "-")})`).join(" ·\n");

export const page = (title: string, ...parts: string[]) =>
  `${blocks("<!-- Written by `npm run docs`. Change the definitions, not this page. -->", `# ${title}`, ...parts)}\n`;
