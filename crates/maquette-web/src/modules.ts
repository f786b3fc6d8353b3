// Fetches and compiles the WebAssembly modules.

// Each URL is a literal, because bundlers find assets by matching `new URL("...", import.meta.url)`.
const ADDRESSES = {
  viewer: new URL("./viewer.wasm", import.meta.url),
  basis: new URL("./basis.wasm", import.meta.url),
  check: new URL("./check.wasm", import.meta.url),
  draco: new URL("./draco.wasm", import.meta.url),
  environment: new URL("./environment.wasm", import.meta.url),
  extras: new URL("./extras.wasm", import.meta.url),
  fbx: new URL("./fbx.wasm", import.meta.url),
  glsl: new URL("./glsl.wasm", import.meta.url),
  meshopt: new URL("./meshopt.wasm", import.meta.url),
};

export type ModuleName = keyof typeof ADDRESSES;

const compiled: Partial<Record<ModuleName, Promise<WebAssembly.Module>>> = {};

export function compile(name: ModuleName): Promise<WebAssembly.Module> {
  const download = async () => {
    const response = await fetch(ADDRESSES[name]);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const isLabelled = response.headers.get("content-type") === "application/wasm";
    return isLabelled ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
  };
  return (compiled[name] ??= download().catch((error: Error) => {
    delete compiled[name];
    throw new Error(`the viewer's own ${name}.wasm cannot be loaded: ${error.message}`);
  }));
}
