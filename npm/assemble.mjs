// node npm/assemble.mjs DIRECTORY [BINARY]
// Lays out a package for `npm pack`: with a binary, the one for this machine's platform; without, the main one.
import { chmodSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

// `mewkit` on npm is MeowKit's.
const NAME = "mewkit-hooks";
const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];

const [directory, binary] = process.argv.slice(2);
const root = fileURLToPath(new URL("..", import.meta.url));
const crate = readFileSync(join(root, "Cargo.toml"), "utf8");
const field = (/** @type {string} */ key) => crate.match(new RegExp(`^${key} = "(.*)"`, "m"))?.[1];
const shared = Object.fromEntries(["version", "description", "license", "repository"].map((key) => [key, field(key)]));

/**
 * @param {object} manifest
 * @param {string} program
 * @param {string[]} texts
 */
function write(manifest, program, texts) {
  mkdirSync(directory, { recursive: true });
  for (const file of [program, ...texts.map((text) => join(root, text))]) {
    copyFileSync(file, join(directory, basename(file)));
  }
  chmodSync(join(directory, basename(program)), 0o755);
  writeFileSync(join(directory, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

if (binary) {
  // No `libc`, since the Linux binary is static. Yarn must not leave it in a zip file.
  const { platform, arch } = process;
  const manifest = { name: `${NAME}-${platform}-${arch}`, ...shared, os: [platform], cpu: [arch] };
  write({ ...manifest, preferUnplugged: true }, binary, ["LICENSE"]);
} else {
  const optionalDependencies = Object.fromEntries(PLATFORMS.map((platform) => [`${NAME}-${platform}`, shared.version]));
  const manifest = { name: NAME, ...shared, bin: { [NAME]: "launcher.mjs" }, engines: { node: ">=20" } };
  write({ ...manifest, optionalDependencies }, join(root, "npm/launcher.mjs"), ["LICENSE", "README.md"]);
}
