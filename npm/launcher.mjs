#!/usr/bin/env node
// Starts the native binary for a person. Hooks never come through here: Node's start costs more than ten of them.
// They call `mewkit`, a name that this package leaves alone, and `init` puts the binary itself on PATH under it.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, relative } from "node:path";

const { name, version } = JSON.parse(fs.readFileSync(new URL("package.json", import.meta.url), "utf8"));
const IS_WINDOWS = process.platform === "win32";
const FILE = IS_WINDOWS ? "mewkit.exe" : "mewkit";

function packedBinary() {
  const platform = `${name}-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${platform}/${FILE}`);
  } catch {
    throw new Error(`${platform} is missing; install again with optional dependencies, or build mewkit with Cargo`);
  }
}

/** npm adds folders to PATH for one command, and an agent will not have them. */
function lastingPath() {
  return (process.env.PATH ?? "").split(delimiter).filter((folder) => !/node_modules[\\/]\.bin$/.test(folder));
}

/**
 * The version of a native mewkit, and nothing for any other file. MeowKit's command of that name is a script.
 * @param {string} file
 */
function versionOf(file) {
  if (!fs.existsSync(file) || fs.readFileSync(file).toString("latin1", 0, 2) === "#!") return undefined;
  return spawnSync(file, ["--version"], { encoding: "utf8" }).stdout?.match(/^mewkit (\d\S*)/)?.[1];
}

/** @param {string} file */
function isUpToDate(file) {
  return (versionOf(file) ?? "0").localeCompare(version, "en", { numeric: true }) >= 0;
}

/**
 * Whether the binary may go here. A link belongs to another installer.
 * @param {string} file
 */
function isFree(file) {
  const entry = fs.lstatSync(file, { throwIfNoEntry: false });
  try {
    fs.accessSync(dirname(file), fs.constants.W_OK);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === "ENOENT";
  }
  return !entry || (entry.isFile() && versionOf(file) !== undefined);
}

/**
 * `~/.local/bin`, unless only npm's own folder for commands will do.
 * @param {string[]} path
 */
function destination(path) {
  const prefix = spawnSync("npm prefix --global", { shell: true, encoding: "utf8" }).stdout?.trim();
  const own = join(homedir(), ".local", "bin", FILE);
  const npms = prefix ? [join(prefix, IS_WINDOWS ? "" : "bin", FILE)] : [];
  const isOnPath = (/** @type {string} */ file) =>
    path.some((folder) => isAbsolute(folder) && relative(folder, dirname(file)) === "");
  const file = [...[own, ...npms].filter(isOnPath), own].find(isFree);
  if (!file) throw new Error(`cannot put mewkit at ${own}; remove what is there, or upgrade it as it was installed`);
  return file;
}

/**
 * By a rename, so that a hook which starts meanwhile finds a whole program.
 * @param {string} binary
 * @param {string} file
 */
function copy(binary, file) {
  const partial = `${file}.${process.pid}`;
  fs.mkdirSync(dirname(file), { recursive: true });
  try {
    fs.copyFileSync(binary, partial);
    fs.chmodSync(partial, 0o755);
    fs.renameSync(partial, file);
  } finally {
    fs.rmSync(partial, { force: true });
  }
}

/**
 * The program that hooks run. One project's old dependency must not downgrade it for every other.
 * @param {string} binary
 * @param {string[]} path
 * @param {string[]} args
 */
function forHooks(binary, path, args) {
  const files = path.filter(isAbsolute).map((folder) => join(folder, FILE));
  const found = files.find(fs.existsSync);
  if (found && isUpToDate(found)) return found;
  if (args[0] !== "init") return binary;
  const file = destination(path);
  if (isUpToDate(file)) return file;
  if (args.includes("--dry-run")) {
    console.log(`Would copy mewkit ${version} to ${file}, for hooks to call.`);
    return binary;
  }
  copy(binary, file);
  console.log(`Copied mewkit ${version} to ${file}, for hooks to call.`);
  return file;
}

try {
  const args = process.argv.slice(2);
  let program = packedBinary();
  if (["init", "doctor"].includes(args[0]) && !args.includes("--help") && !args.includes("-h")) {
    const path = lastingPath();
    program = forHooks(program, path, args);
    process.env.PATH = path.join(delimiter);
  }
  const { error, signal, status } = spawnSync(program, args, { stdio: "inherit" });
  if (error) throw error;
  if (signal) process.kill(process.pid, signal);
  process.exitCode = status ?? 1;
} catch (error) {
  console.error(`${name}: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
