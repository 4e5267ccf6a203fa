import { stringify } from 'csv-stringify/sync';
import { shortened } from '../../model/shortened.js';
import { visible } from '../../model/visible.js';
import { shown } from '../../steps/shown.js';
import type { Step } from '../../steps/step.js';
import type { Finding } from '../../watch/listing.js';
import { exceptionsOf } from './action-words.js';

/** Each column's heading, and its value for one item. */
export type Columns<Item> = Readonly<Record<string, (item: Item) => unknown>>;

/** A spreadsheet's cell holds 32,767. */
const CELL_CHARS = 32_000;

const field = <Item, Name extends keyof Item & string>(...names: Name[]): Columns<Item> =>
  Object.fromEntries(names.map((name) => [name, (item: Item) => item[name]]));

export const stepColumns: Readonly<Record<'runs' | 'actions', Columns<Step>>> = {
  runs: {
    ...field<Step, keyof Step>('id', 'time', 'person', 'agent', 'channel', 'basis'),
    content: (step) => shown(step, 'content'),
  },
  actions: {
    ...field<Step, keyof Step>('id', 'run', 'time', 'person', 'agent', 'tool'),
    arguments: (step) => shown(step, 'arguments'),
    ...field<Step, keyof Step>('outcome', 'basis', 'verdict', 'reason', 'risk'),
    // Whoever signed a call that was never let through has not approved it.
    approvers: ({ approvals, admitted }) => admitted && approvals?.map(({ person }) => person).join(', '),
    exceptions: (step) => exceptionsOf(step).join(', '),
  },
};

export const findingColumns: Columns<Finding> = {
  ...field<Finding, keyof Finding>('id', 'run', 'time', 'kind', 'message', 'response'),
  agents: ({ agents }) => agents.join(', '),
  acknowledged: ({ acknowledged }) => acknowledged?.time,
};

/** RFC 4180 in UTF-8, with the byte-order mark by which spreadsheets know that. */
export async function* csv<Item>(columns: Columns<Item>, items: AsyncIterable<Item>): AsyncGenerator<string> {
  // The headings wait for the first item, so that a filter which names nothing fails before anything is written.
  let headings = `\ufeff${line(Object.keys(columns))}`;
  for await (const item of items) {
    yield headings + line(Object.values(columns).map((valueFor) => cell(valueFor(item))));
    headings = '';
  }
  if (headings) yield headings;
}

function line(cells: readonly (string | number)[]): string {
  return stringify([cells], { record_delimiter: 'windows', quoted_string: true, escape_formulas: true });
}

function cell(value: unknown): string | number {
  if (typeof value === 'number') return value;
  const text = visible(typeof value === 'string' ? value : value == null ? '' : JSON.stringify(value));
  const cut = shortened(text, CELL_CHARS);
  // The library guards a cell's first character. A formula may also follow spaces, or a semicolon, at which the
  // spreadsheets of many countries split a line whatever its quotes say.
  return cut.replaceAll(/(^ +|;[ "]*)(?=[=+@-])/g, "$1'");
}
