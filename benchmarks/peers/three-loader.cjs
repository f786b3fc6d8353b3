// Loads a GLB into three.js under Node, without its images.
const { resolveObjectURL } = require("node:buffer");
const fs = require("node:fs");
const path = require("node:path");

// three.js's own loader, with its worker's code run on this thread.
async function dracoLoader() {
  const { DRACOLoader } = require("three/addons/loaders/DRACOLoader.js");
  const loader = new DRACOLoader().setWorkerLimit(1);
  loader._loadLibrary = async (url, type) => {
    const folder = path.join(path.dirname(require.resolve("three")), "../examples/jsm/libs/draco");
    const file = fs.readFileSync(path.join(folder, path.basename(url)));
    return type === "text" ? file.toString() : new Uint8Array(file).buffer;
  };
  globalThis.Worker = class {
    constructor(url) {
      const self = { __proto__: globalThis, postMessage: (data) => this.onmessage({ data }) };
      const run = (code) => new Function("self", "require", "__dirname", `let onmessage; ${code}; return onmessage`)(self, require, "");
      this.listener = resolveObjectURL(url).text().then(run);
    }
    postMessage(data) {
      this.listener.then((listener) => listener({ data }));
    }
  };
  return loader;
}

async function loadGlb(file) {
  globalThis.self = globalThis;
  const three = require(require.resolve("three").replace(/three\.cjs$/, "three.module.js"));
  const { GLTFLoader } = require("three/addons/loaders/GLTFLoader.js");
  const { MeshoptDecoder } = require("three/addons/libs/meshopt_decoder.module.js");
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);
  loader.setDRACOLoader(await dracoLoader());
  for (const name of ["no_images", "EXT_texture_webp", "KHR_texture_basisu"]) {
    loader.register(() => ({ name, loadTexture: async () => new three.Texture() }));
  }
  return { three, gltf: await loader.parseAsync(new Uint8Array(fs.readFileSync(file)).buffer, "") };
}

module.exports = { loadGlb };
