import { startPostgres } from './postgres-server.js';

/** Starts one PostgreSQL for the whole test run, unless CUSTODY_TEST_POSTGRES names one. The quick suite needs none. */
export default async function setup(project) {
  const named = process.env.CUSTODY_TEST_POSTGRES;
  const isQuick = project.getProvidedContext().suite === 'quick';
  const server = named || isQuick ? undefined : await startPostgres();
  project.provide('postgres', named ?? server?.url ?? '');
  return () => server?.remove();
}
