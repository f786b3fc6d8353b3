// The files of a drop, with those inside any folders.

/** It must be called while the event is being handled, after which the browser empties the drop. */
export async function droppedFiles({ items, files }: DataTransfer): Promise<Map<string, Blob>> {
  const entries = Array.from(items, (item) => item.webkitGetAsEntry()).filter((entry) => entry !== null);
  if (entries.length === 0) return new Map(Array.from(files, (file) => [file.name, file]));
  const found = new Map<string, Blob>();
  for (const entry of entries) {
    if (entry.isFile) {
      found.set(entry.fullPath.slice(1), await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail)));
      continue;
    }
    // A folder is listed a part at a time.
    for (const reader = (entry as FileSystemDirectoryEntry).createReader(); ; ) {
      const part = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
      if (part.length === 0) break;
      entries.push(...part);
    }
  }
  return found;
}
