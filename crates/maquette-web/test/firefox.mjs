// Has Firefox draw models. Playwright drives only its own build of Firefox, so here a page reports its own pictures.

/* global document, fetch, requestAnimationFrame */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { PNG } from "pngjs";
import { serve, site } from "../scripts/serve.mjs";
import { overWhite, programOf } from "./browser.mjs";

/** WebGL on whatever adapter there is, and no WebGPU. The test is the proxy for every other machine, and serves none. */
const PREFERENCES = {
  "webgl.force-enabled": true,
  "dom.webgpu.enabled": false,
  "network.proxy.type": 1,
  "network.proxy.socks": "127.0.0.1",
  "network.proxy.socks5_remote_dns": true,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "browser.preonboarding.enabled": false,
  "termsofuse.bypassNotification": true,
};

/** Runs in Firefox. */
async function report(shots, address) {
  const [viewer, seen] = [document.querySelector("maquette-viewer"), []];
  const send = (body) => fetch(address, { method: "POST", mode: "no-cors", body: JSON.stringify(body) });
  try {
    for (const { src, attributes = {}, time = 0, camera } of shots) {
      await viewer.load(src);
      Object.entries(attributes).forEach(([name, value]) => viewer.setAttribute(name, value));
      Object.assign(viewer, { currentTime: time }, camera && { camera });
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      seen.push({ backend: viewer.backend, url: viewer.shadowRoot.querySelector("canvas").toDataURL() });
      Object.keys(attributes).forEach((name) => viewer.removeAttribute(name));
    }
    await send({ seen });
  } catch (error) {
    await send({ error: `${error}` });
  }
}

/** Draws each of `shots` of the models in `folder`, and gives its picture and the graphics path. */
export async function picturesInFirefox(folder, shots, [width, height]) {
  const [server, inbox, profile] = [await serve([site, folder]), createServer().listen(0, "127.0.0.1"), join(folder, "profile")];
  await once(inbox, "listening");
  const { port } = inbox.address();
  const call = `(${report})(${JSON.stringify(shots)}, "http://127.0.0.1:${port}/")`;
  writeFileSync(join(folder, "firefox.html"), `<!doctype html><maquette-viewer style="width: ${width}px; height: ${height}px"></maquette-viewer>
    <script type="module">import "./maquette-viewer.js"; ${call};</script>`);
  mkdirSync(profile);
  const preferences = Object.entries({ ...PREFERENCES, "network.proxy.socks_port": port });
  writeFileSync(join(profile, "user.js"), preferences.map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`).join(""));

  // Without a display, Firefox has no WebGL.
  const display = spawn("Xvfb", ["-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp"], { stdio: ["ignore", "pipe", "ignore"] });
  let firefox;
  try {
    const env = { ...process.env, HOME: profile, DISPLAY: `:${`${await once(display.stdout, "data")}`.trim()}`, MOZ_ENABLE_WAYLAND: "0" };
    const values = ["--no-remote", "--profile", profile, `${server.address}firefox.html`];
    firefox = spawn(programOf("FIREFOX", "firefox-esr", "firefox"), values, { env, stdio: "ignore" });
    const ended = once(firefox, "exit").then(([code]) => Promise.reject(new Error(`Firefox ended with code ${code}`)));
    const [request, response] = await Promise.race([once(inbox, "request", { signal: AbortSignal.timeout(150_000) }), ended]);
    const { seen, error } = await json(request);
    response.end();
    if (error) throw new Error(`In Firefox: ${error}`);
    return seen.map(({ backend, url }) => ({ backend, picture: overWhite(PNG.sync.read(Buffer.from(url.split(",")[1], "base64"))) }));
  } finally {
    if (firefox?.kill()) await once(firefox, "exit");
    display.kill();
    server.close();
    inbox.close().closeAllConnections();
  }
}
