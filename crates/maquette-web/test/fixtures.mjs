// Builds the models that the tests open.

import { crc32, deflateRawSync } from "node:zlib";
import { PNG } from "pngjs";

export const MARKUP = `<img src=x onerror="window.injected=1">`;
export const [RED, GREEN, BLUE, YELLOW] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0]];

const bytesOf = (typed) => Buffer.from(typed.buffer);
const words = (...values) => bytesOf(new Uint32Array(values));
const padded = (bytes, filler) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3, filler)]);

/** `texel` gives the RGB or RGBA at a place from 0 to 1. */
export function png(side, texel) {
  const image = new PNG({ width: side, height: side });
  for (let at = 0; at < side * side; at++) {
    image.data.set([...texel((at % side) / side, Math.floor(at / side) / side), 255].slice(0, 4), 4 * at);
  }
  return PNG.sync.write(image);
}

/** Red at the top left, then green, and below them blue and yellow. Its rows are no multiple of 256 bytes. */
export const quarters = (alpha = 255) => png(50, (u, v) => [...[RED, GREEN, BLUE, YELLOW][(u >= 0.5) + 2 * (v >= 0.5)], alpha]);

class Gltf {
  json = { asset: { version: "2.0" }, scenes: [{ nodes: [] }] };
  binary = Buffer.alloc(0);

  add(table, item) {
    return (this.json[table] ??= []).push(item) - 1;
  }

  uses(name, isRequired = false) {
    for (const list of isRequired ? ["extensionsUsed", "extensionsRequired"] : ["extensionsUsed"]) {
      if (!this.json[list]?.includes(name)) this.add(list, name);
    }
    return name;
  }

  view(bytes) {
    const view = this.add("bufferViews", { buffer: 0, byteOffset: this.binary.length, byteLength: bytes.length });
    this.binary = Buffer.concat([this.binary, padded(bytes, 0)]);
    return view;
  }

  accessor(rows, Type = Float32Array) {
    const columns = [rows[0]].flat().map((_, column) => rows.map((row) => [row].flat()[column]));
    return this.add("accessors", {
      bufferView: this.view(bytesOf(new Type(rows.flat()))),
      componentType: Type === Float32Array ? 5126 : 5123,
      type: columns.length === 1 ? "SCALAR" : `VEC${columns.length}`,
      count: rows.length,
      min: columns.map((values) => Math.min(...values)),
      max: columns.map((values) => Math.max(...values)),
    });
  }

  /** `image` is a file's bytes or its name. */
  texture(image) {
    const source = this.add("images", typeof image === "string" ? { uri: image } : { bufferView: this.view(image), mimeType: "image/png" });
    return { index: this.add("textures", { source }) };
  }

  unlit(pbrMetallicRoughness, name) {
    return this.add("materials", { name, pbrMetallicRoughness, doubleSided: true, extensions: { [this.uses("KHR_materials_unlit")]: {} } });
  }

  /** `point` gives the position and the normal at a place from 0 to 1. `more` gives further attributes. */
  surface(cells, point, more = {}) {
    const places = Array.from({ length: (cells + 1) ** 2 }, (_, at) => [(at % (cells + 1)) / cells, Math.floor(at / (cells + 1)) / cells]);
    const corners = places.flatMap(([u, v], at) => (u < 1 && v < 1 ? [0, cells + 1, 1, 1, cells + 1, cells + 2].map((step) => at + step) : []));
    const each = (value, Type) => this.accessor(places.map((place) => value(...place)), Type);
    const attributes = { POSITION: each((u, v) => point(u, v)[0]), NORMAL: each((u, v) => point(u, v)[1]), TEXCOORD_0: this.accessor(places) };
    for (const [name, value] of Object.entries(more)) attributes[name] = each(value, name === "JOINTS_0" ? Uint16Array : undefined);
    return { attributes, indices: this.accessor(corners, Uint16Array) };
  }

  /** From -1 to 1, facing +Z. */
  square(more) {
    return this.surface(1, (u, v) => [[2 * u - 1, 1 - 2 * v, 0], [0, 0, 1]], more);
  }

  ball(radius, more) {
    const point = (u, v) => {
      const [around, down] = [2 * Math.PI * u, Math.PI * v];
      const normal = [Math.sin(down) * Math.sin(around), Math.cos(down), Math.sin(down) * Math.cos(around)];
      return [normal.map((value) => value * radius), normal];
    };
    return this.surface(24, point, more);
  }

  root(node) {
    return this.json.scenes[0].nodes[this.json.scenes[0].nodes.push(this.add("nodes", node)) - 1];
  }

  show(primitive, material, node = {}) {
    return this.root({ ...node, mesh: this.add("meshes", { name: node.name, primitives: [{ ...primitive, material }] }) });
  }

  /** Each track is a node, a path, and its values at the start and two seconds later. */
  clip(name, ...tracks) {
    const samplers = tracks.map(([, , values]) => ({ input: this.accessor([0, 2]), output: this.accessor(values) }));
    this.add("animations", { name, samplers, channels: tracks.map(([node, path], sampler) => ({ sampler, target: { node, path } })) });
  }

  text(uri) {
    return Buffer.from(JSON.stringify({ ...this.json, buffers: [{ byteLength: this.binary.length, uri }] }));
  }

  glb() {
    const text = padded(this.text(), 32);
    const chunks = Buffer.concat([words(text.length, 0x4e4f534a), text, words(this.binary.length, 0x004e4942), this.binary]);
    return Buffer.concat([words(0x46546c67, 2, 12 + chunks.length), chunks]);
  }
}

/** An unlit square of four colours, on a joint that the first clip slides by 2 along X, and the second along Y. */
export function flag({ image = quarters(), name = "Flag", clip = "Slide" } = {}) {
  const file = new Gltf();
  const joint = file.root({ name: "Joint" });
  const square = file.square({ JOINTS_0: () => [0, 0, 0, 0], WEIGHTS_0: () => [1, 0, 0, 0] });
  file.show(square, file.unlit({ baseColorTexture: file.texture(image) }, name), { name, skin: file.add("skins", { joints: [joint] }) });
  file.clip(clip, [joint, "translation", [[0, 0, 0], [2, 0, 0]]]);
  file.clip("Rise", [joint, "translation", [[0, 0, 0], [0, 2, 0]]]);
  const variants = file.uses("KHR_materials_variants");
  file.json.extensions = { [variants]: { variants: [{ name: `Blue ${name}` }] } };
  const mappings = [{ material: file.unlit({ baseColorFactor: [0, 0, 1, 1] }), variants: [0] }];
  file.json.meshes[0].primitives[0].extensions = { [variants]: { mappings } };
  return file;
}

/** A ball with the extension of a VRM avatar. */
export function avatar(extension) {
  const file = new Gltf();
  file.show(file.ball(1), file.unlit({}));
  file.json.extensions = { [file.uses(extension)]: {} };
  return file;
}

/** The corners of the flag's square, counter-clockwise, each with its texture coordinates from the bottom left. */
const SQUARE = [[-1, -1, 0, 0, 0], [1, -1, 0, 1, 0], [1, 1, 0, 1, 1], [-1, 1, 0, 0, 1]];
const lines = (...parts) => parts.flat().map((line) => `${line}\n`).join("");

export const mtl = (image) => lines("newmtl Sign", "illum 0", `map_Kd ${image}`);

export const obj = (library) =>
  lines(`mtllib ${library}`, SQUARE.flatMap(([x, y, z, u, v]) => [`v ${x} ${y} ${z}`, `vt ${u} ${v}`]), "usemtl Sign", "f 1/1 2/2 3/3 4/4");

export const ply = (image) => lines(
  ["ply", "format ascii 1.0", `comment TextureFile ${image}`, "element vertex 4", ...[..."xyzst"].map((name) => `property float ${name}`)],
  ["element face 1", "property list uchar int vertex_indices", "end_header", ...SQUARE.map((corner) => corner.join(" ")), "4 0 1 2 3"],
);

/** It has +Z up, so it stands as the others do. */
export function stl() {
  const vertex = (corner) => `vertex ${SQUARE[corner][0]} 0 ${SQUARE[corner][1]}`;
  const facet = (corners) => ["facet normal 0 -1 0", "outer loop", ...corners.map(vertex), "endloop", "endfacet"];
  return lines("solid sign", facet([0, 1, 2]), facet([0, 2, 3]), "endsolid sign");
}

/** Balls that take the renderer down each of its paths: skin, morph, normal map, glass, blending and a shadow. */
export function stillLife() {
  const file = new Gltf();
  const material = (pbrMetallicRoughness, more) => file.add("materials", { pbrMetallicRoughness, ...more });
  const joints = [file.root({}), file.root({})];
  const bendy = file.ball(1, { JOINTS_0: () => [0, 1, 0, 0], WEIGHTS_0: (_, v) => [v, 1 - v, 0, 0] });
  const painted = material({ baseColorTexture: file.texture(quarters()), metallicFactor: 0, roughnessFactor: 0.4 });
  file.show(bendy, painted, { skin: file.add("skins", { joints }) });

  const ribs = png(64, (u) => [128 + 90 * Math.sin(16 * Math.PI * u), 128, 220]);
  const gold = material({ baseColorFactor: [1, 0.7, 0.3, 1], roughnessFactor: 0.3 }, { normalTexture: file.texture(ribs) });
  const swelling = { ...file.ball(0.5), targets: [{ POSITION: file.ball(0.4).attributes.POSITION }] };
  const morphed = file.show(swelling, gold, { translation: [2, -0.2, 0] });
  const clear = { extensions: { [file.uses("KHR_materials_transmission")]: { transmissionFactor: 1 } } };
  file.show(file.ball(0.6), material({ metallicFactor: 0, roughnessFactor: 0.2 }, clear), { translation: [0.6, -0.4, 1.6] });
  const tinted = material({ baseColorFactor: [0.1, 0.3, 1, 0.5], metallicFactor: 0 }, { alphaMode: "BLEND" });
  file.show(file.ball(0.5), tinted, { translation: [-1.2, -0.5, 1] });

  const lights = file.uses("KHR_lights_punctual");
  file.json.extensions = { [lights]: { lights: [{ type: "directional", intensity: 2 }] } };
  file.root({ rotation: [-0.5, -0.5, 0, Math.SQRT1_2], extensions: { [lights]: { light: 0 } } });
  file.clip("Sway", [joints[1], "translation", [[0, 0, 0], [1, 1, 0]]], [morphed, "weights", [0, 1]]);
  return file;
}

/** A ball with every lobe, more maps than there are texture slots, and a cut-out. Points and lines stand beside it. */
export function showpiece() {
  const file = new Gltf();
  let count = 0;
  const map = () => file.texture(png(8, (u, v) => [255 - 60 * u, 255 - count++ / 16, 255 - 60 * v]));
  const lobes = {
    clearcoat: { clearcoatFactor: 1, clearcoatTexture: map(), clearcoatRoughnessFactor: 0.2, clearcoatRoughnessTexture: map() },
    sheen: { sheenColorFactor: [0.5, 0.2, 0.2], sheenColorTexture: map(), sheenRoughnessFactor: 0.5, sheenRoughnessTexture: map() },
    specular: { specularFactor: 0.8, specularTexture: map(), specularColorTexture: map() },
    iridescence: { iridescenceFactor: 1, iridescenceTexture: map(), iridescenceThicknessTexture: map() },
    anisotropy: { anisotropyStrength: 0.5, anisotropyTexture: map() },
    diffuse_transmission: { diffuseTransmissionFactor: 0.3, diffuseTransmissionTexture: map() },
  };
  const extensions = Object.fromEntries(Object.entries(lobes).map(([name, lobe]) => [file.uses(`KHR_materials_${name}`), lobe]));
  const pbrMetallicRoughness = { baseColorTexture: file.texture(quarters()), metallicFactor: 0.2, roughnessFactor: 0.5, metallicRoughnessTexture: map() };
  const maps = { occlusionTexture: map(), emissiveTexture: map(), emissiveFactor: [0.05, 0.05, 0.05] };
  file.show(file.ball(1), file.add("materials", { pbrMetallicRoughness, ...maps, extensions }));

  const fence = file.texture(png(16, (u) => [90, 60, 20, (u * 4) % 1 < 0.5 ? 255 : 0]));
  const cutOut = file.add("materials", { pbrMetallicRoughness: { baseColorTexture: fence }, alphaMode: "MASK" });
  file.show(file.square(), cutOut, { translation: [2.2, 0, 0], scale: [-1, 1, 1] });
  [0, 1].forEach((mode) => file.show({ ...file.square(), mode }, file.unlit({ baseColorFactor: [0, 0, 0.5, 1] }), { translation: [-1.6, mode - 0.5, 0], scale: [0.4, 0.4, 0.4] }));
  return file;
}

/** A green square and a blue one, each in a scene of its own, and a camera that sees the green one from close by. */
export function twoScenes() {
  const file = new Gltf();
  file.show(file.square(), file.unlit({ baseColorFactor: [0, 1, 0, 1] }));
  const camera = file.add("cameras", { type: "orthographic", orthographic: { xmag: 4, ymag: 4, znear: 0.1, zfar: 20 } });
  file.root({ name: "Aside", camera, translation: [-3, 0, 5] });
  const blue = file.show(file.square(), file.unlit({ baseColorFactor: [0, 0, 1, 1] }), { translation: [40, 0, 0] });
  file.json.scenes = [{ name: "Lawn", nodes: file.json.scenes[0].nodes.slice(0, 2) }, { name: "Lake", nodes: [blue] }, { name: "Void" }];
  return file;
}

/** A lit ball, with a clip that leaves it alone and one that throws it far up. */
export function jumper(baseColorFactor = [1, 1, 1, 1]) {
  const file = new Gltf();
  const ball = file.show(file.ball(1), file.add("materials", { pbrMetallicRoughness: { baseColorFactor, metallicFactor: 0 } }), { name: "Ball" });
  file.clip("Idle", [ball, "scale", [[1, 1, 1], [1, 1.01, 1]]]);
  file.clip("Jump", [ball, "translation", [[0, 0, 0], [0, 12, 0]]]);
  return file;
}

/** About 100 MB: the flag's square, and a mesh of tiny triangles behind it. */
export function heavy() {
  const [file, count] = [flag(), 3 * 1_050_000];
  const [positions, normals, uvs] = [3, 3, 2].map((width) => new Float32Array(width * count));
  for (let at = 0; at < count; at++) {
    const [u, v] = [(at % 3000) / 3000, Math.floor(at / 3000) / 1050 + Number(at % 3 === 1) / 1e4];
    positions.set([u, v, -1], 3 * at);
    normals.set([0, 0, 1], 3 * at);
    uvs.set([u, v], 2 * at);
  }
  const accessor = (values, more) => file.add("accessors", { bufferView: file.view(bytesOf(values)), componentType: 5126, count, type: `VEC${values.length / count}`, ...more });
  const attributes = { POSITION: accessor(positions, { min: [0, 0, -1], max: [1, 1, -1] }), NORMAL: accessor(normals), TEXCOORD_0: accessor(uvs) };
  // It is in no scene, so it is read and uploaded, but a software rasteriser need not draw it.
  file.add("nodes", { mesh: file.add("meshes", { primitives: [{ attributes }] }) });
  file.json.scenes.push({ nodes: [file.json.nodes.length - 1] });
  return file;
}

/** A Radiance panorama of one colour. */
export const panorama = ([red, green, blue]) =>
  Buffer.concat([Buffer.from("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n"), Buffer.from(Array(8).fill([red, green, blue, 128]).flat())]);

/** A green square from -1 to 1, in Draco's sequential encoding with raw values. `cut` bytes are missing at the end. */
export function draco(cut = 0) {
  const file = new Gltf();
  const points = bytesOf(new Float32Array([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0]));
  const [header, connectivity, attributes] = ["DRACO\x02\x02\x01\0\0\0", [2, 4, 1, 0, 1, 2, 0, 2, 3], [1, 1, 0, 9, 3, 0, 5, 0]];
  const data = Buffer.concat([header, connectivity, attributes, points].map((part) => Buffer.from(part)));
  const packed = { bufferView: file.view(data.subarray(0, data.length - cut)), attributes: { POSITION: 5 } };
  const primitive = {
    attributes: { POSITION: file.add("accessors", { componentType: 5126, type: "VEC3", count: 4, min: [-1, -1, 0], max: [1, 1, 0] }) },
    indices: file.add("accessors", { componentType: 5123, type: "SCALAR", count: 6 }),
    extensions: { [file.uses("KHR_draco_mesh_compression", true)]: packed },
  };
  file.show(primitive, file.unlit({ baseColorFactor: [0, 1, 0, 1] }));
  return file;
}

/** The flag with a yellow texture of one UASTC block. */
export function basis() {
  const header = words(0, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0, 160, 0, 16, 0, 16, 0);
  const descriptor = words(44, 0, 2 | (40 << 16), 166 | (1 << 8) | (2 << 16), 0x0303, 16, 0, (127 << 16) | (3 << 24), 0, 0, -1, 0, 0, 0);
  // Mode 8: five bits that name it, one colour for the block, and then that colour as ETC is to have it.
  const block = bytesOf(new BigUint64Array([0x17n | (0xff00ffffn << 5n) | (0b00000_11111_11111_10_000_1n << 37n), 0n]));
  const file = flag({ image: Buffer.concat([Buffer.from("\xABKTX 20\xBB\r\n\x1A\n", "latin1"), header, descriptor, block]) });
  file.json.textures[0] = { extensions: { [file.uses("KHR_texture_basisu", true)]: { source: 0 } } };
  return file;
}

/** As the flag, but lit, with its image at `texture`. */
export function fbx(texture) {
  const array = (name, values) => `${name}: *${values.length} {\n a: ${values}\n}`;
  return Buffer.from(`; FBX 7.4.0 project file
FBXHeaderExtension: {\n FBXVersion: 7400\n}
GlobalSettings: {\n Properties70: {\n P: "UnitScaleFactor", "double", "Number", "",100\n }\n}
Objects: {
 Model: 1, "Model::Banner", "Mesh" {\n }
 Geometry: 2, "Geometry::Square", "Mesh" {
  ${array("Vertices", [-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0])}
  ${array("PolygonVertexIndex", [0, 1, 2, -4])}
  LayerElementUV: 0 {
   MappingInformationType: "ByPolygonVertex"\n ReferenceInformationType: "Direct"
   ${array("UV", [0, 0, 1, 0, 1, 1, 0, 1])}
  }
  Layer: 0 {\n LayerElement: {\n Type: "LayerElementUV"\n TypedIndex: 0\n }\n }
 }
 Material: 3, "Material::Cloth", "" {\n ShadingModel: "lambert"\n }
 Texture: 4, "Texture::Colours", "" {\n FileName: "C:\\art\\${texture}"\n RelativeFilename: "${texture}"\n }
 AnimationStack: 5, "AnimStack::Slide", "" {\n }
 AnimationLayer: 6, "AnimLayer::Base", "" {\n }
 AnimationCurveNode: 7, "AnimCurveNode::T", "" {\n }
 AnimationCurve: 8, "AnimCurve::", "" {
  ${array("KeyTime", [0, 2 * 46186158000])}\n ${array("KeyValueFloat", [0, 2])}
  ${array("KeyAttrFlags", [4])}\n ${array("KeyAttrDataFloat", [0, 0, 0, 0])}\n ${array("KeyAttrRefCount", [2])}
 }
}
Connections: {
 C: "OO",1,0\n C: "OO",2,1\n C: "OO",3,1\n C: "OP",4,3, "DiffuseColor"
 C: "OO",6,5\n C: "OO",7,6\n C: "OP",7,1, "Lcl Translation"\n C: "OP",8,7, "d|X"
}
`);
}

/** Two bones and a clip that slides them, with no mesh. */
export const motionFbx = () => Buffer.from(`${fbx("")}`
  .replace(/ Geometry: 2[^]*?(?= AnimationStack)/, ` Model: 2, "Model::Knee", "LimbNode" {\n Properties70: {\n P: "Lcl Translation", "Lcl Translation", "", "A",0,1,0\n }\n }\n`)
  .replace(`"Mesh"`, `"LimbNode"`)
  .replace(/ C: "OO",3,1[^]*?"DiffuseColor"/, ""));

/** An archive of files by path, all deflated. */
export function zip(files, checksumError = 0) {
  const [entries, listing] = [[], []];
  for (const [path, bytes] of Object.entries(files)) {
    const [name, packed] = [Buffer.from(path), deflateRawSync(bytes)];
    const shared = Buffer.concat([Buffer.from([20, 0, 0, 0, 8, 0]), words(0, crc32(bytes) + checksumError, packed.length, bytes.length, name.length)]);
    listing.push(words(0x02014b50), Buffer.from([20, 0]), shared, Buffer.alloc(10), words(Buffer.concat(entries).length), name);
    entries.push(words(0x04034b50), shared, name, packed);
  }
  const [body, directory] = [entries, listing].map((parts) => Buffer.concat(parts));
  const end = words(0x06054b50, 0, Object.keys(files).length * 0x10001, directory.length, body.length);
  return Buffer.concat([body, directory, end, Buffer.alloc(2)]);
}
