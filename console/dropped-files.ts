/** What a person chose as one bundle: a zip, or the files of a folder. */
export interface Chosen {
  readonly name: string;
  readonly content: File | readonly File[];
}

/** Each zip is a bundle, and all other files make one together. */
export function bundlesAmong(files: readonly File[]): Chosen[] {
  const zips = files.filter(({ name }) => /\.zip$/i.test(name));
  const loose = files.filter((file) => !zips.includes(file));
  return [
    ...zips.map((zip) => ({ name: zip.name, content: zip })),
    ...(loose.length > 0 ? [{ name: loose.map(({ name }) => name).join(', '), content: loose }] : []),
  ];
}

/** Each folder is a bundle too. */
export async function droppedBundles({ items }: DataTransfer): Promise<Chosen[]> {
  // The browser empties `items` at the first await.
  const dropped = [...items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const folders = dropped.flatMap(({ entry }) => (entry?.isDirectory ? (entry as FileSystemDirectoryEntry) : []));
  const files = dropped.flatMap(({ entry, file }) => (entry?.isDirectory ? [] : (file ?? [])));
  const read = folders.map(async (folder) => ({ name: folder.name, content: await filesIn(folder) }));
  return [...(await Promise.all(read)), ...bundlesAmong(files)];
}

async function filesIn(folder: FileSystemDirectoryEntry): Promise<File[]> {
  const reader = folder.createReader();
  const next = (): Promise<FileSystemEntry[]> => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  const entries: FileSystemEntry[] = [];
  // Chromium lists a hundred at a time.
  for (let some = await next(); some.length > 0; some = await next()) entries.push(...some);
  const files = entries.filter(({ isFile }) => isFile) as FileSystemFileEntry[];
  return Promise.all(files.map((entry) => new Promise<File>((resolve, reject) => entry.file(resolve, reject))));
}
