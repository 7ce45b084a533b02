// node .ci/npm-registry.mjs TARBALL...
// Serves packed packages on the loopback address, and prints its URL, so that npm resolves them as it will for users.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";

/** @type {Map<string | undefined, string | Buffer>} */
const pages = new Map();
const server = createServer(({ url }, response) => response.writeHead(pages.has(url) ? 200 : 404).end(pages.get(url)));

server.listen(0, "127.0.0.1", () => {
  const origin = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  for (const file of process.argv.slice(2)) {
    const manifest = JSON.parse(execFileSync("tar", ["-xOf", file, "package/package.json"], { encoding: "utf8" }));
    const { name, version } = manifest;
    const versions = { [version]: { ...manifest, dist: { tarball: `${origin}/${name}.tgz` } } };
    pages.set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
    pages.set(`/${name}.tgz`, readFileSync(file));
  }
  console.log(origin);
});
