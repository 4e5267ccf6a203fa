// The context of a run, across processes:
//
//   traceparent          W3C Trace Context: the run's trace id, and a span id for the sender's step
//   X-Task-ID            the run
//   X-Parent-Trace       the trigger, delegation or handoff beneath which the sender works
//   X-Agent-ID           the sender's agent, percent-encoded
//   X-Decision-Version   the sender's latest decision, or `none`
//
// None of them confers anything. Authority travels only as a grant's token.
import { hash } from 'node:crypto';
import { CustodyError } from '../model/errors.js';
import { ID_PATTERN, type Id } from '../model/ids.js';

/** As `fetch` or `node:http` gives them. */
export type IncomingHeaders = Headers | Readonly<Record<string, string | readonly string[] | undefined>>;

export interface HeaderContext {
  readonly run: Id;
  readonly parent: Id;
  readonly trace?: string;
  readonly decision?: Id;
}

export function writeHeaders({ run, parent, trace, decision }: HeaderContext, agent: string): Record<string, string> {
  return {
    traceparent: `00-${trace ?? hash('sha256', run).slice(0, 32)}-${hash('sha256', parent).slice(32, 48)}-01`,
    'X-Agent-ID': encodeURIComponent(agent),
    'X-Task-ID': run,
    'X-Parent-Trace': parent,
    'X-Decision-Version': decision ?? 'none',
  };
}

export function readHeaders(headers: IncomingHeaders): HeaderContext {
  const values = new Map(
    (headers instanceof Headers ? [...headers] : Object.entries(headers)).map(([name, value]) => [
      name.toLowerCase(),
      String(value),
    ]),
  );
  const idIn = (name: string): Id | undefined => values.get(name)?.match(ID_PATTERN)?.[0];
  const [run, parent] = [idIn('x-task-id'), idIn('x-parent-trace')];
  if (!run || !parent) {
    throw new CustodyError('invalid-input', 'These headers carry no run. Send those that `run.headers()` gives.');
  }
  return { run, parent, trace: traceIn(values.get('traceparent')), decision: idIn('x-decision-version') };
}

/** The standard says to ignore a `traceparent` that is not valid. */
export function traceIn(traceparent: string | undefined): string | undefined {
  return traceparent
    ?.trim()
    .match(/^(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(?:-|$)/)?.[1];
}
