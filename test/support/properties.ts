import fc from "fast-check";

// A fixed seed keeps the suite free of flakes; SEED=n explores others.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20270102) });

export { fc };
