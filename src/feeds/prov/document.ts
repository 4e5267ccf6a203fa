// PROV-JSON (w3.org/Submission/prov-json) is one object, with a member for each type of record:
//
//   { "prefix": { … }, "activity": { ID: ATTRIBUTES, … }, "used": { "_:1": ATTRIBUTES, … }, … }
import { createReadStream } from 'node:fs';
import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type ProvRecord, SECTIONS, type Section } from './records.js';

const BUFFERED_CHARS = 64 * 1024;

/**
 * The text of the document, in parts. Records come in ledger order and must go out by type, so each type is first
 * gathered in a file, in a temporary folder whose path starts with `scratch`. Only the agents' ids are kept in memory.
 */
export async function* provDocument(
  origin: string,
  records: AsyncIterable<ProvRecord>,
  scratch: string,
): AsyncGenerator<string | Uint8Array> {
  const folder = await mkdtemp(scratch);
  try {
    const sections = await gather(records, folder);
    const prefix = { custody: 'urn:custody:terms:', ledger: `urn:custody:ledger:${encodeURIComponent(origin)}:` };
    yield `{"prefix":${JSON.stringify(prefix)}`;
    for (const section of SECTIONS.filter((each) => sections.has(each))) {
      yield `,\n"${section}":{`;
      yield* createReadStream(join(folder, section));
      yield '\n}';
    }
    yield '}\n';
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Writes the members of each section to a file of its name, and gives the sections that have any. */
async function gather(records: AsyncIterable<ProvRecord>, folder: string): Promise<Set<Section>> {
  const unwritten = new Map<Section, string>();
  const agents = new Set<string>();
  let relations = 0;
  for await (const { section, id = `_:r${++relations}`, attributes } of records) {
    if (agents.has(id)) continue;
    if (section === 'agent') agents.add(id);
    const before = unwritten.has(section) ? `${unwritten.get(section)},` : '';
    const text = `${before}\n${JSON.stringify(id)}:${JSON.stringify(attributes)}`;
    const isFull = text.length >= BUFFERED_CHARS;
    if (isFull) await appendFile(join(folder, section), text);
    unwritten.set(section, isFull ? '' : text);
  }
  for (const [section, text] of unwritten) await appendFile(join(folder, section), text);
  return new Set(unwritten.keys());
}
