import { readFile, stat } from 'node:fs/promises';
import { Decompress } from 'fzstd';
import { CustodyError, messageOf } from '../../model/errors.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { inMebibytes, limits } from '../../model/limits.js';
import type { InputLocation } from '../record.js';

/** One line or row of a transcript. An `unfinished` one may still be being written. */
export type TranscriptLine = { readonly place: InputLocation } & (
  | { readonly event: JsonObject }
  | { readonly problem: string; readonly unfinished?: boolean }
);

/** One session's events, wherever OpenClaw keeps them. */
export interface Transcript {
  readonly place: InputLocation;
  readonly agent: string;
  readonly session: string;
  readonly key?: string;
  /** Changes whenever the events do. */
  readonly signature: string;
  /** The older generation's record of which run was going on when. */
  readonly trajectory?: string;
  readonly lines: () => Promise<TranscriptLine[]>;
}

export async function readDocument(file: string): Promise<string> {
  refuseOversize((await stat(file)).size);
  return decode(await readFile(file), file.endsWith('.zst'));
}

export function decode(bytes: Uint8Array, compressed: boolean): string {
  return new TextDecoder().decode(compressed ? decompress(bytes) : bytes);
}

export function parseLines(text: string, place: InputLocation): TranscriptLine[] {
  const texts = text.split('\n');
  const lines: TranscriptLine[] = [];
  for (let start = 0, end = 0; start < texts.length; start = end) {
    end = endOfEvent(texts, start);
    const json = texts.slice(start, end).join('\n');
    if (json.trim() === '') continue;
    const line = parseEvent(json, { ...place, line: start + 1 });
    if ('event' in line || end < texts.length) lines.push(line);
    else lines.push({ ...line, problem: `The last line is cut short. ${line.problem}`, unfinished: true });
  }
  if (lines.length > 1 && !lines.some((line) => 'event' in line)) {
    return [
      { place, problem: 'No line is an OpenClaw event. A transcript is UTF-8, with one JSON event on each line.' },
    ];
  }
  return lines;
}

/** An event is one line, unless it is pretty-printed: then it runs from a lone `{` over the lines that open no other. */
function endOfEvent(texts: readonly string[], start: number): number {
  let end = start + 1;
  if (texts[start]?.trimEnd() === '{') while (texts[end]?.startsWith('{') === false) end++;
  return end;
}

export function parseEvent(json: string, place: InputLocation): TranscriptLine {
  try {
    const event: unknown = JSON.parse(json);
    if (isObject(event) && typeof (event.type ?? event.kind) === 'string') return { place, event };
    return { place, problem: 'This is not an OpenClaw event: it has no "type".' };
  } catch (error) {
    // The parser's message may quote the text, which has not been redacted.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    return { place, problem: `This is not valid JSON${position ? ` at character ${Number(position) + 1}` : ''}.` };
  }
}

function decompress(bytes: Uint8Array): Buffer {
  const chunks: Uint8Array[] = [];
  let total = 0;
  const stream = new Decompress((chunk) => {
    total += chunk.length;
    refuseOversize(total);
    chunks.push(chunk);
  });
  try {
    stream.push(bytes, true);
  } catch (error) {
    if (error instanceof CustodyError) throw error;
    throw new CustodyError('invalid-input', `The zstd data is damaged: ${messageOf(error)}.`);
  }
  return Buffer.concat(chunks);
}

function refuseOversize(bytes: number): void {
  if (bytes > limits.documentBytes) {
    throw new CustodyError('limit-exceeded', `It holds more than the limit of ${inMebibytes(limits.documentBytes)}.`);
  }
}
