import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { ContractSource } from '../contract/contract.js';
import { CustodyError } from '../model/errors.js';
import { applyContract, getContract } from '../operations/contract.js';
import { DEFAULT_TENANT, type Location } from '../operations/open-ledger.js';
import { serve } from '../server/serve.js';
import { withTransport } from './access/transport.js';
import { complain, counted, paint, print, printJson, safe } from './output.js';

type LedgerLocation = Location & { readonly data: string };

/** What the demos and drills are handed. `examples/demos/command-line.ts` describes it. */
export const commandLine = {
  terminal: { complain, counted, paint, print, printJson, safe },

  async run(args: readonly string[], keys?: string) {
    // A CUSTODY_* variable names the user's real ledger, which must never receive a demo's entries.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('CUSTODY_')));
    const main = fileURLToPath(new URL('main.js', import.meta.url));
    // Detached, so that Ctrl+C reaches only the demo, which lets the command finish and then cleans up.
    const child = spawn(process.execPath, [main, ...args], {
      env: { ...env, CUSTODY_KEYS: keys },
      detached: true,
      windowsHide: true,
    });
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { status, stdout, stderr };
  },

  contractIn: (location: LedgerLocation): Promise<string | undefined> =>
    withTransport({ tenant: DEFAULT_TENANT, ...location }, { access: 'read' }, (transport) =>
      transport.call(getContract, {}),
    ).then(
      ({ yaml }) => yaml,
      (error: unknown) => {
        if (error instanceof CustodyError && error.code === 'not-found') return undefined;
        throw error;
      },
    ),

  apply: (location: LedgerLocation, source: ContractSource) =>
    withTransport({ tenant: DEFAULT_TENANT, ...location }, { access: 'create' }, (transport) =>
      transport.call(applyContract, { ...source, author: 'custody demo' }),
    ),

  serve: (location: LedgerLocation) =>
    serve({ ...location, host: '127.0.0.1', port: 0, onWarning: (message) => complain('warning', message) }),
};
