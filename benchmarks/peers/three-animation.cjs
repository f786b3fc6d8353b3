// Times three.js posing copies of a model, and prints the least nanoseconds that a frame took.
//   node three-animation.cjs MODEL.glb FIGURES
const process = require("node:process");
const { log } = require("node:console");
const { loadGlb } = require("./three-loader.cjs");

async function main() {
  const { three, gltf } = await loadGlb(process.argv[2]);
  const { clone } = require("three/addons/utils/SkeletonUtils.js");
  const count = Number(process.argv[3]);
  const figures = Array.from({ length: count }, (_, index) => {
    const root = clone(gltf.scene);
    const mixer = new three.AnimationMixer(root);
    mixer.clipAction(gltf.animations[0]).play().time = (gltf.animations[0].duration * index) / count;
    return { root, mixer };
  });

  // The first rounds warm the compiler, and the least of them all is taken.
  const frames = Math.ceil(1000 / count);
  let least = Infinity;
  for (let round = 0; round < 40; round++) {
    const start = process.hrtime.bigint();
    for (let frame = 0; frame < frames; frame++) {
      for (const { root, mixer } of figures) {
        mixer.update(1 / 60);
        root.updateMatrixWorld();
      }
    }
    least = Math.min(least, Number(process.hrtime.bigint() - start) / frames);
  }
  log(least);
}

main();
