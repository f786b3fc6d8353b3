// Loads a GLB into three.js under Node, without its images.
const fs = require("node:fs");

async function loadGlb(path) {
  globalThis.self = globalThis;
  const three = require(require.resolve("three").replace(/three\.cjs$/, "three.module.js"));
  const { GLTFLoader } = require("three/addons/loaders/GLTFLoader.js");
  const loader = new GLTFLoader().register(() => ({ name: "no_images", loadTexture: async () => new three.Texture() }));
  return { three, gltf: await loader.parseAsync(new Uint8Array(fs.readFileSync(path)).buffer, "") };
}

module.exports = { loadGlb };
