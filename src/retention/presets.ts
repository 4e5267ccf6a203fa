import type { RecordClass } from './rules.js';

/** Minimums that laws set. They come from unofficial copies, and are no legal advice. */
export const PRESETS = {
  'eu-ai-act-logs': { minimum: '6mo', about: "EU AI Act, Articles 19 and 26: a high-risk system's logs" },
  'ie-accounting': { minimum: '6y', from: 'year-end', about: 'Ireland: company accounting records' },
  'ie-tax': { minimum: '6y', from: 'matter-closed', about: 'Ireland: tax records' },
  'ie-aml': { minimum: '5y', from: 'matter-closed', about: 'Ireland: anti-money-laundering records' },
} as const satisfies Record<string, Omit<RecordClass, 'name'> & { about: string }>;
