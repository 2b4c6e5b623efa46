/** The schema of an argument that is off unless it is given. */
export const flag = (description: string, ...aliases: readonly string[]) =>
  ({ type: "boolean", default: false, description, aliases }) as const;
