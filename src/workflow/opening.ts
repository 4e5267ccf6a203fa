import type { View } from '../ledger/view.js';
import { type Entry, isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';

/** The two entries that open a run which follows a plan. */
export interface Opening {
  readonly trigger: Entry<'trigger'>;
  readonly workflow: Entry<'workflow'>;
}

// These ids follow from the run's, so the entries are found with no index, and there can be only one of each.
export const workflowId = (view: View, run: Id): Id => view.digest('workflow', run);
export const endId = (view: View, run: Id): Id => view.digest('workflow-end', run);

export async function findOpening(view: View, run: Id): Promise<Opening | undefined> {
  const [trigger, workflow] = [await view.get(run), await view.get(workflowId(view, run))];
  return isKind(trigger, 'trigger') && isKind(workflow, 'workflow') ? { trigger, workflow } : undefined;
}

export async function requireOpening(view: View, run: Id): Promise<Opening> {
  const opening = await findOpening(view, run);
  if (opening) return opening;
  throw new CustodyError('not-found', `No workflow has a run with the id ${run}. \`custody plans\` lists them.`);
}
