import type { Answered } from '../../server/request-log.js';
import { complain, safe } from '../output.js';

export const LOG_FORMATS = ['text', 'json'] as const;

export interface Log {
  readonly onWarning: (message: string) => void;
  readonly onAnswered?: (answered: Answered) => void;
}

/** A server's log, on standard error. As text it has only the warnings. */
export function logAs(format: (typeof LOG_FORMATS)[number]): Log {
  if (format === 'text') return { onWarning: (message) => complain('warning', message) };
  return {
    onWarning: (message) => write('warning', 'warning', { message }),
    onAnswered: (answered) => write(answered.status >= 500 ? 'error' : 'info', 'request', answered),
  };
}

function write(level: string, event: string, fields: object): void {
  process.stderr.write(`${safe(JSON.stringify({ time: new Date().toISOString(), level, event, ...fields }))}\n`);
}
