// Bundles the CLI and the process of a confined run, because loading hundreds of small files would dominate a short run.
import { build } from "esbuild";
import { copyFileSync, readdirSync, rmSync } from "node:fs";

const { metafile } = await build({
  entryPoints: { keelson: "cli/main.ts", "confined-run": "controller/run/confined-main.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  // ssh2 loads an optional native addon from its own folder.
  external: ["ssh2"],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});

for (const name of readdirSync("dist")) {
  if (!(`dist/${name}` in metafile.outputs)) rmSync(`dist/${name}`, { recursive: true });
}

// The system's ssh runs this by its path.
copyFileSync("engine/transport/ssh/system/askpass.sh", "dist/askpass.sh");
