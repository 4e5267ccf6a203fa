import { CustodyError } from '../model/errors.js';
import { choice, quoted, suggestion } from './mistakes.js';

/** Every option of a type, so that the compiler notices when the type gains one. */
export type OptionNames<Options> = Readonly<Record<keyof Options, true>>;

/** A mistyped option would otherwise be passed over, and with it the contract, token or check that it carries. */
export function refuseUnknownOptions(owner: string, options: unknown, known: Readonly<Record<string, true>>): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new CustodyError('invalid-input', `${owner} takes an object of options.`);
  }
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(known, name));
  if (unknown === undefined) return;
  throw new CustodyError(
    'invalid-input',
    `${owner} has no option ${quoted(unknown)}. ${choice(unknown, Object.keys(known))}`,
  );
}

/**
 * For a function that is handed to other code, such as a framework or `Array.map`, which passes a second argument of
 * its own. Only a name that is close to one of the options is refused.
 */
export function refuseMistypedOptions(owner: string, options: object, known: Readonly<Record<string, true>>): void {
  for (const name of Object.keys(options)) {
    const advice = Object.hasOwn(known, name) ? '' : suggestion(name, Object.keys(known), '');
    if (advice) throw new CustodyError('invalid-input', `${owner} has no option ${quoted(name)}. ${advice}`);
  }
}
