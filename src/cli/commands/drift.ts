import type { Command } from 'commander';
import { getDistance, getDrift, getTrends } from '../../operations/findings.js';
import { PATIENT_MS, withTransport } from '../access/transport.js';
import { printDistance, printDrift, printTrends } from '../draw/drift.js';
import { optionsOf } from '../options.js';
import { printJson } from '../output.js';
import { embeddingsIn, type WatchingOptions, withEmbeddingsOptions } from '../shared/watching.js';
import { isoMoment, withPeriod } from '../time.js';

export function define(program: Command): void {
  const command = withEmbeddingsOptions(program.command('drift'))
    .description("show how a run's agents drifted from its request and constraints, or the hourly trends of all runs")
    .argument('[run]', "the run's id; without it, the trends of the last day are shown");
  withPeriod(command, 'with no run, the trends').action((run: string | undefined) => {
    const options = optionsOf<WatchingOptions & { since?: number; until?: number }>(command);
    const { since, until, json } = options;
    return withTransport(
      options,
      { access: 'write', timeoutMs: PATIENT_MS, watching: { embeddings: embeddingsIn(options) } },
      async (transport) => {
        if (run === undefined) {
          const trends = await transport.call(getTrends, { since: isoMoment(since), until: isoMoment(until) });
          return json ? printJson(trends) : printTrends(trends);
        }
        const drift = await transport.call(getDrift, { run });
        if (json) return printJson({ ...drift, distance: await transport.call(getDistance, { run }) });
        await printDrift(drift);
        return printDistance(await transport.call(getDistance, { run }));
      },
    );
  });
}
