// Builds config/bundle: hashed files, their compressed twins, a manifest, and the libraries' licences.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { build } from "esbuild";

const outdir = "config/bundle";
rmSync(outdir, { recursive: true, force: true });

const { metafile } = await build({
  entryPoints: [
    "static/pages/*.ts",
    "static/css/site.css",
    "static/css/admin.css",
    "static/icon.svg",
    "static/icon-512.png",
  ],
  entryNames: "[name]-[hash]",
  loader: { ".svg": "copy", ".png": "copy" },
  bundle: true,
  splitting: true,
  format: "esm",
  target: ["es2022", "safari16.4"],
  minify: true,
  metafile: true,
  outdir,
});

const manifest = {};
for (const path of Object.keys(metafile.outputs)) {
  const file = basename(path);
  manifest[file.replace(/-[0-9A-Z]{8}\./, ".")] = file;
  writeFileSync(`${path}.gz`, gzipSync(readFileSync(path)));
  writeFileSync(`${path}.br`, brotliCompressSync(readFileSync(path)));
}
writeFileSync(join(outdir, "manifest.json"), JSON.stringify(manifest));

const libraries = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
);
const licences = [...libraries].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${folder.replace("node_modules/", "")}\n\n${readFileSync(join(folder, name), "utf8")}`),
);
writeFileSync(join(outdir, "licences.txt"), licences.join("\n\n"));
