// Converts models to GLB, and checks that three.js poses each through every clip as maquette poses the original.
//   node three-poses.cjs MAQUETTE MODEL...
// OPTIONS in the environment are given to the conversion. Those may lose detail, so maquette then poses the result too.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const process = require("node:process");
const { log } = require("node:console");
const { loadGlb } = require("./three-loader.cjs");

// As a share of the model's diagonal.
const TOLERANCE = 1e-3;
const OPTIONS = process.env.OPTIONS?.split(" ") ?? [];

function maquette(...words) {
  execFileSync(process.argv[2], words, { stdio: "pipe" });
}

// The corners of every triangle in an OBJ file.
function objCorners(three, file) {
  const lines = fs
    .readFileSync(file, "utf8")
    .split("\n")
    .map((line) => line.split(" "));
  const points = lines
    .filter(([kind]) => kind === "v")
    .map((words) => new three.Vector3(...words.slice(1, 4).map(Number)));
  const used = new Set(
    lines.filter(([kind]) => kind === "f").flatMap((words) => words.slice(1).map((word) => parseInt(word) - 1)),
  );
  return [...used].map((index) => points[index]);
}

function posedCorners(three, root) {
  const corners = [];
  root.updateMatrixWorld(true);
  root.traverse((mesh) => {
    if (!mesh.isMesh) return;
    const { index, attributes } = mesh.geometry;
    for (const vertex of new Set(index ? index.array : Array(attributes.position.count).keys())) {
      for (let copy = 0; copy < (mesh.isInstancedMesh ? mesh.count : 1); copy++) {
        const place = new three.Matrix4();
        if (mesh.isInstancedMesh) mesh.getMatrixAt(copy, place);
        corners.push(mesh.getVertexPosition(vertex, new three.Vector3()).applyMatrix4(place.premultiply(mesh.matrixWorld)));
      }
    }
  });
  return corners;
}

// How far any of some 300 points of `from` is from the nearest of `to`.
function furthest(from, to) {
  const sample = from.filter((_, index) => index % Math.ceil(from.length / 300) === 0);
  const nearest = (point) => to.reduce((least, other) => Math.min(least, point.distanceToSquared(other)), Infinity);
  return Math.sqrt(Math.max(...sample.map(nearest)));
}

async function worstShare(model, scratch) {
  const [glb, obj] = ["converted.glb", "posed.obj"].map((name) => path.join(scratch, name));
  // three.js skins with four weights a vertex, so both sides get the same four.
  maquette("convert", model, glb, "--max-weights", "4", ...OPTIONS);
  const { three, gltf } = await loadGlb(glb);
  const moments = gltf.animations.flatMap((clip) =>
    [0.31, 0.77].map((share) => ({ clip, time: share * clip.duration })),
  );
  const mixer = new three.AnimationMixer(gltf.scene);
  let worst = 0;
  for (const { clip, time } of [{}, ...moments]) {
    mixer.stopAllAction();
    if (clip) mixer.clipAction(clip).play().time = time;
    mixer.update(0);
    const moment = clip ? ["--clip", gltf.animations.indexOf(clip), "--time", time] : [];
    maquette("convert", OPTIONS.length ? glb : model, obj, "--max-weights", "4", ...moment);
    const [ours, theirs] = [objCorners(three, obj), posedCorners(three, gltf.scene)];
    const diagonal = new three.Box3().setFromPoints(ours).getSize(new three.Vector3()).length();
    worst = Math.max(worst, furthest(ours, theirs) / diagonal, furthest(theirs, ours) / diagonal);
  }
  return { worst, poses: moments.length + 1 };
}

async function main() {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "three-poses-"));
  try {
    for (const model of process.argv.slice(3)) {
      const { worst, poses } = await worstShare(model, scratch);
      const alike = worst <= TOLERANCE;
      log(
        `${alike ? "alike " : "DIFFER"} ${model}: ${poses} poses, off by up to ${worst.toExponential(1)} of its size`,
      );
      if (!alike) process.exitCode = 1;
    }
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}

main();
