import { describe, onTestFinished } from 'vitest';
import * as library from '../../src/index.js';
import { serveHere } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';
import { crew } from '../workflow/crew.js';

/**
 * Runs a suite embedded, and again through a server. `open` gives a `crew` whose `custody`, `run` and `start` reach the
 * ledger that way, under a standing grant of alice's clerk. `as(role)` gives a transport for a token with that role.
 */
export function withLibrary(name: string, suite: (open: (options) => Promise<any>) => void) {
  describe.each(['embedded', 'through the server'])(`${name}, %s`, (way) =>
    suite(async (options) => {
      const gate = await crew(library as any, await freshSqlite(), options);
      const { token } = await gate.grant();
      const server = way === 'embedded' ? undefined : await serveHere(gate.location);
      const custody = server ? await library.connect({ url: server.url, token }) : gate.custody;
      if (server) onTestFinished(() => custody.close());
      return {
        ...gate,
        custody,
        run: (work) => custody.run({ token, trigger: { content: 'go' } }, work),
        start: (workflow) => library.runWorkflow(custody, workflow, { token, trigger: { content: null } }),
        resume: (workflow, run) => library.resumeWorkflow(custody, workflow, run, { token }),
        as: async (role, person?) => (server ? server.transport(await server.token(role, person)) : gate.transport),
      };
    }),
  );
}
