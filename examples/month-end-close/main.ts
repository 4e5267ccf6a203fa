import { CustodyError, openCustody, runWorkflow, type WorkflowResult } from 'agent-custody';
import { type Request, readRequest } from './arguments.js';
import type { Items, Routed } from './books.js';
import { workflow } from './close.js';
import { CONTRACT } from './contract.js';
import { plain, summarise } from './summary.js';

async function close({ books, data, person }: Request): Promise<WorkflowResult> {
  const custody = await openCustody({ data, contract: CONTRACT });
  try {
    return await runWorkflow(custody, workflow, {
      person,
      agent: 'closer',
      trigger: { channel: 'files', content: books },
    });
  } finally {
    await custody.close();
  }
}

function describe(result: WorkflowResult): string[] {
  if (result.status === 'succeeded') return summarise(result.output as Items<Routed>);
  if (result.status === 'failed') return [plain(`The close failed. ${result.error}`)];
  return [
    'A failed check halted the close.',
    ...result.violations.map(({ step, message }) => plain(`  ${step}: ${message}`)),
  ];
}

const request = readRequest();
try {
  const result = await close(request);
  console.log(request.json ? JSON.stringify(result) : describe(result).join('\n'));
  console.error(`\nRecorded in ${request.data}. \`custody plans ${result.run}\` shows each step.`);
  process.exitCode = result.status === 'succeeded' ? 0 : 1;
} catch (error) {
  if (!(error instanceof CustodyError)) throw error;
  console.error(
    `error: ${error.message}${error.code === 'denied' ? ' Give the close a folder of its own, with --data.' : ''}`,
  );
  process.exitCode = 2;
}
