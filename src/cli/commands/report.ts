import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { CustodyError } from '../../model/errors.js';
import { newId } from '../../model/ids.js';
import { download } from '../../sdk/http.js';
import { checked } from '../../sdk/operation.js';
import { type Document, documents } from '../../sdk/report/documents.js';
import { type GlobalOptions, groups, optionsOf, withLedger } from '../options.js';
import { answer, safe } from '../output.js';
import { isoMoment, parseMoment } from '../time.js';
import { PATIENT_MS } from '../transport.js';

interface Own {
  readonly tool?: string;
  readonly since?: number;
  readonly until?: number;
  readonly out?: string;
}

export function define(program: Command): void {
  const command = program
    .command('report')
    .description('write one printable HTML file on a run, or on every call of a tool')
    .helpGroup(groups.prove)
    .argument('[id]', 'a run, or the step in it that is in question')
    .option('--tool <name>', 'in place of an id: list every call of this tool')
    .option('--since <time>', 'with --tool: such as 2027-02-01 or 30d', (text) => parseMoment(text, 'start'))
    .option('--until <time>', 'with --tool: a date alone includes that whole day', (text) => parseMoment(text, 'end'))
    .option('--out <file>', 'the default is custody-report-ID.html, or the like for a tool');
  command.action(async (id: string | undefined) => {
    const options = optionsOf<Own>(command);
    const { tool, since, until } = options;
    if (id === undefined ? tool === undefined : (tool ?? since ?? until) !== undefined) {
      throw new CustodyError(
        'invalid-input',
        'Give either the id of a run or step, or --tool with any --since and --until.',
      );
    }
    const out = options.out ?? `custody-report-${(id ?? tool)?.replaceAll(/[^\w.-]/g, '_').slice(0, 100)}.html`;
    if (id !== undefined) await fetchInto(out, documents.reportOnRun, { id }, options);
    else
      await fetchInto(
        out,
        documents.reportOnPeriod,
        { tool, since: isoMoment(since), until: isoMoment(until) },
        options,
      );
    answer(options, { out }, `Wrote ${safe(out)}. It holds recorded content, so share it with care.`);
  });
}

async function fetchInto(out: string, document: Document, input: object, options: GlobalOptions): Promise<void> {
  const { server } = options;
  if (!server)
    return withLedger(options, 'write', (ledger) => save(out, document.write(ledger, checked(document.input, input))));
  return save(
    out,
    await download({ url: server, token: process.env.CUSTODY_TOKEN, timeoutMs: PATIENT_MS }, document, input),
  );
}

/** It takes its name only when it is whole, so that half a report never passes for one. */
async function save(out: string, parts: AsyncIterable<unknown>): Promise<void> {
  const partial = `${out}.${newId()}.partial`;
  async function* bytes(): AsyncGenerator<string | Uint8Array> {
    for await (const part of parts) yield part instanceof Uint8Array ? part : String(part);
  }
  try {
    await pipeline(bytes, createWriteStream(partial, { flags: 'wx', mode: 0o600 }));
    await rename(partial, out);
  } finally {
    await rm(partial, { force: true });
  }
}
