/** An image's name without its tag. A registry's port is not one. */
export const repositoryOf = (image: string): string => image.replace(/:[^:/]*$/, "");
