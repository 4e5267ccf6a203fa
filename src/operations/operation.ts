import { z } from 'zod';
import { authenticate, type Caller, type Credential, type Role } from '../authority/tokens.js';
import type { Auditor } from '../gate/checks.js';
import type { WaitingActions } from '../gate/waiting-actions.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { compiled } from '../model/compiled.js';
import { CustodyError } from '../model/errors.js';
import type { Share } from '../model/fair-queue.js';
import type { Id } from '../model/ids.js';

/** The process in which operations are carried out: a server, or a program with the ledger embedded. */
export interface Host {
  readonly ledger: Ledger;
  readonly auditor: Auditor;
  readonly waiting: WaitingActions;
}

/** One call of an operation. Both ways of learning the caller refuse a bad credential or a role that is not allowed. */
export interface Call extends Host {
  /** For reading. A POST must ask this before it reads outside `transact`; a GET's caller is already checked. */
  caller(): Promise<Caller>;
  /** For writing: the credential is checked under the lock, so that a token's revocation has one place in the order. */
  transact<T>(
    work: (transaction: Transaction, caller: Caller) => T | Promise<T>,
    ids?: readonly (Id | undefined)[],
  ): Promise<T>;
}

/** One thing that can be asked of Custody. The HTTP routes, the OpenAPI document and both transports come from these. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  readonly method: 'GET' | 'POST';
  /** Each `{name}` in it is a field of the input. The other fields are the query of a GET, or the body of a POST. */
  readonly path: `/v1/${string}`;
  readonly summary: string;
  /** A process that holds the data folder may do anything. */
  readonly roles: readonly Role[];
  readonly input: Input;
  readonly output: Output;
  /** It is served, and left out of the OpenAPI document. */
  readonly isInternal?: boolean;
  /** It is an order, which no other work may delay or crowd out. */
  readonly isUrgent?: boolean;
  /**
   * The dotted paths of the fields that the handler only gives to `recordable`, with `*` for each item of a list.
   * In a large request, a server has made payloads of them already.
   */
  readonly recordedOnly?: readonly string[];
  handle(input: z.output<Input>, call: Call): Promise<z.output<Output>>;
}

/** The roles that may read content. */
export const readers = ['viewer', 'approver', 'admin'] as const;

/** What decides how an operation's input travels. */
export type RequestShape = Pick<Operation, 'method' | 'path' | 'input' | 'recordedOnly'>;

export function operation<Input extends z.ZodObject, Output extends z.ZodType>(
  definition: Operation<Input, Output>,
): Operation<Input, Output> {
  return definition;
}

/** For what only Custody's own code asks, such as the console. It may change, so it publishes no schema of its answer. */
export function internalOperation<Input extends z.ZodObject, Result>(
  definition: Omit<Operation<Input, z.ZodType<Result>>, 'output' | 'handle'> & {
    handle(input: z.output<Input>, call: Call): Promise<Result>;
  },
): Operation<Input, z.ZodType<Result>> {
  return { ...definition, output: z.any(), isInternal: true };
}

/** How the library and the command line reach a host. */
export interface Transport {
  /** `token` takes the place of the transport's own credential. */
  call<Input extends z.ZodObject, Output extends z.ZodType>(
    operation: Operation<Input, Output>,
    input: z.input<Input>,
    token?: string,
  ): Promise<z.output<Output>>;
  close(): Promise<void>;
}

export async function perform<Input extends z.ZodObject, Output extends z.ZodType>(
  host: Host,
  operation: Operation<Input, Output>,
  input: unknown,
  credential: Credential,
  share?: Share,
): Promise<z.output<Output>> {
  const parsed = checked(operation.input, input);
  let isAuthorised = false;
  const authorise = async (view: View): Promise<Caller> => {
    const caller = await authenticate(view, credential);
    if (caller.role !== 'local' && !operation.roles.includes(caller.role)) {
      throw new CustodyError(
        'forbidden',
        `This needs a token with the role ${operation.roles.join(' or ')}, not ${caller.role}.`,
      );
    }
    isAuthorised = true;
    return caller;
  };
  const { ledger, auditor, waiting } = host;
  // A question is refused before it reads anything, so that not even an error tells a stranger what is there.
  try {
    const asker = operation.method === 'GET' ? await authorise(host.ledger) : undefined;
    const output = await operation.handle(parsed, {
      ledger,
      auditor,
      waiting,
      caller: async () => asker ?? authorise(ledger),
      transact: (work, ids = []) =>
        ledger.transact(
          async (transaction) => work(transaction, await authorise(transaction)),
          ids.filter((id) => id !== undefined),
          { share, isUrgent: operation.isUrgent },
        ),
    });
    // If the handler never checked the caller, do so before its answer is returned.
    if (!isAuthorised) await authorise(ledger);
    return output;
  } catch (error) {
    return ledger.damageStop.rethrow(error);
  }
}

export function checked<Input extends z.ZodObject>(schema: Input, input: unknown): z.output<Input> {
  const parsed = compiled(schema).safeParse(input);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  throw new CustodyError('invalid-input', `${faults.join('; ')}.`);
}
