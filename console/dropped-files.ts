/** The files that were dropped, with those directly inside a dropped folder. */
export async function droppedFiles({ items }: DataTransfer): Promise<File[]> {
  // The browser empties `items` at the first await.
  const dropped = [...items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files = dropped.map(({ entry, file }) =>
    entry?.isDirectory ? filesIn(entry as FileSystemDirectoryEntry) : (file ?? []),
  );
  return (await Promise.all(files)).flat();
}

async function filesIn(folder: FileSystemDirectoryEntry): Promise<File[]> {
  const entries = await new Promise<FileSystemEntry[]>((resolve, reject) =>
    folder.createReader().readEntries(resolve, reject),
  );
  const files = entries.filter(({ isFile }) => isFile) as FileSystemFileEntry[];
  return Promise.all(files.map((entry) => new Promise<File>((resolve, reject) => entry.file(resolve, reject))));
}
