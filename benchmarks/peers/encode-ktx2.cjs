// Encodes a PNG with the package ktx2-encoder, at its default settings.
//   node encode-ktx2.cjs etc1s|uastc IN.png OUT.ktx2
const fs = require("node:fs");
const path = require("node:path");
const process = require("node:process");
const sharp = require("sharp");

async function imageDecoder(bytes) {
  const { data, info } = await sharp(bytes).ensureAlpha().raw().toBuffer({ resolveWithObject: true });
  return { width: info.width, height: info.height, data: new Uint8Array(data) };
}

async function main() {
  const [kind, input, output] = process.argv.slice(2);
  const { encodeToKTX2 } = await import(path.join(process.env.NODE_PATH, "ktx2-encoder/dist/node/index.js"));
  const file = await encodeToKTX2(new Uint8Array(fs.readFileSync(input)), { isUASTC: kind === "uastc", imageDecoder });
  fs.writeFileSync(output, file);
}

main();
