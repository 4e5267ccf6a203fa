import { type Command, Option } from 'commander';
import { CustodyError } from '../../model/errors.js';
import type { Detector } from '../../watch/detector.js';
import type { Watching } from '../../watch/watch.js';
import type { GlobalOptions } from '../options.js';
import { loadModule } from '../user-module.js';

export interface WatchingOptions {
  readonly module?: string;
  readonly embeddings?: string;
  readonly embeddingsModel?: string;
}

export function withEmbeddingsOptions(command: Command): Command {
  const url =
    'an OpenAI-compatible API, to measure by meaning how far tasks are from the request; its key is in CUSTODY_EMBEDDINGS_KEY';
  return command
    .addOption(new Option('--embeddings <url>', url).env('CUSTODY_EMBEDDINGS'))
    .addOption(
      new Option('--embeddings-model <name>', 'the model to ask at --embeddings').env('CUSTODY_EMBEDDINGS_MODEL'),
    );
}

export function embeddingsIn({ embeddings: url, embeddingsModel: model }: WatchingOptions): Watching['embeddings'] {
  if (!url && !model) return undefined;
  if (url && model) return { url, model, apiKey: process.env.CUSTODY_EMBEDDINGS_KEY?.trim() };
  throw new CustodyError('invalid-input', 'Give both --embeddings and --embeddings-model, or neither.');
}

export async function detectorsIn({
  module,
  server,
}: GlobalOptions & WatchingOptions): Promise<Detector[] | undefined> {
  if (module === undefined) return undefined;
  if (server)
    throw new CustodyError('invalid-input', 'A server runs its own detectors. Give --module to `custody serve`.');
  const { detectors } = await loadModule<{ detectors: Detector[] }>(module);
  if (detectors) return detectors;
  throw new CustodyError('invalid-input', `${module} exports no detectors. Add \`export const detectors = [ … ]\`.`);
}
