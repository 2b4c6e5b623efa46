import { defined, rowsOf, type Collector } from "./survey.ts";

export const dns: Collector = {
  subsets: ["dns"],
  minimal: true,
  files: ["/etc/resolv.conf"],
  facts(survey) {
    const rows = rowsOf(survey("/etc/resolv.conf").replaceAll(/[#;].*/g, ""));
    const linesOf = (keyword: string) =>
      rows.filter(([first]) => first === keyword).map((row) => row.slice(1));
    const nameservers = linesOf("nameserver").flat();
    const options = linesOf("options")
      .flat()
      .map((option): [string, string | true] => {
        const [name = "", value] = option.split(":");
        return [name, value ?? true];
      });
    return {
      dns: defined({
        nameservers: nameservers.length > 0 ? nameservers : undefined,
        domain: linesOf("domain").at(-1)?.[0],
        search: linesOf("search").at(-1),
        sortlist: linesOf("sortlist").at(-1),
        options: options.length > 0 ? Object.fromEntries(options) : undefined,
      }),
    };
  },
};
