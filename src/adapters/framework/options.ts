import type { Delegation, Run } from '../../client/run.js';

/** An agent's name, or its name with what narrows its grant. */
export type Delegate = string | Omit<Delegation, 'task' | 'causes'>;

export interface GovernOptions {
  /** The tools whose work is to run another agent. A call of one is a delegation to that agent, and not an action. */
  readonly delegates?: Readonly<Record<string, Delegate>>;
  /** Told when a call waits for a person, and again if it is resumed and must wait on. `run` is the caller's place. */
  readonly onPending?: (action: { readonly id: string; readonly message: string }, run: Run) => void;
}
