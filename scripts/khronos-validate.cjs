// Runs the Khronos validator on each glTF file that is named, or is below a folder that is. Exits 1 on any error.
const fs = require("node:fs");
const path = require("node:path");
const process = require("node:process");
const { log } = require("node:console");
const validator = require("gltf-validator");

function models(place) {
  if (!fs.statSync(place).isDirectory()) return [place];
  const names = fs.readdirSync(place, { recursive: true }).sort();
  return names.filter((name) => /\.(glb|gltf)$/i.test(name)).map((name) => path.join(place, name));
}

async function errorsIn(model) {
  const report = await validator.validateBytes(fs.readFileSync(model), {
    maxIssues: 0,
    externalResourceFunction: (uri) => fs.promises.readFile(path.join(path.dirname(model), decodeURIComponent(uri))),
  });
  return report.issues.messages.filter((issue) => issue.severity === 0);
}

async function main() {
  const all = process.argv.slice(2).flatMap(models);
  let invalid = 0;
  for (const model of all) {
    const errors = await errorsIn(model).catch((cause) => [{ code: "UNREADABLE", message: String(cause) }]);
    for (const error of new Map(errors.map((issue) => [issue.code, issue])).values()) {
      log(`${model}: ${error.code} ${error.pointer ?? ""}: ${error.message}`);
    }
    invalid += errors.length > 0 ? 1 : 0;
  }
  log(`${all.length - invalid} of ${all.length} files are valid`);
  process.exitCode = all.length > 0 && invalid === 0 ? 0 : 1;
}

main();
