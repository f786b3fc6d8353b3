// Serves a folder on localhost. As a command, it serves site/: node scripts/serve.mjs [PORT]

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";
import { fileURLToPath } from "node:url";

export const site = fileURLToPath(new URL("../site", import.meta.url));
const TYPES = { ".html": "text/html; charset=utf-8", ".js": "text/javascript", ".wasm": "application/wasm" };

/**
 * Each request is answered from one of `folders` that has the file, unless `redirectOf` gives another address for its
 * path, or a status to answer with. Port 0 is any that is free.
 */
export function serve(folders, port = 0, redirectOf = () => undefined) {
  const server = createServer(async (request, response) => {
    const location = redirectOf(request.url);
    if (typeof location === "number") return response.writeHead(location).end();
    if (location) return response.writeHead(302, { location }).end();
    try {
      const path = normalize(decodeURIComponent(request.url.split("?")[0]).replace(/^\/?/, "/").replace(/\/$/, "/index.html"));
      const body = await Promise.any(folders.map((folder) => readFile(join(folder, path))));
      const type = TYPES[extname(path)] ?? "application/octet-stream";
      response.writeHead(200, { "content-type": type, "content-length": body.length }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  return new Promise((resolve, reject) => {
    server.on("error", reject).listen(port, "127.0.0.1", () => {
      resolve({ address: `http://localhost:${server.address().port}/`, close: () => server.close().closeAllConnections() });
    });
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const asked = process.argv[2];
  const { address } = await (asked ? serve([site], Number(asked)) : serve([site], 8080).catch(() => serve([site])));
  console.log(`The viewer is at ${address} until you press Ctrl+C.`);
}
