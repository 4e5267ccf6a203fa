import { isObject, type Json } from '../model/json.js';

/** The value at a dotted path such as `payee.iban`, or `lines.0.cents` in a list. Inherited properties are not data. */
export function argumentAt(args: Json, path: string): Json | undefined {
  let value: Json | undefined = args;
  for (const key of path.split('.')) value = memberOf(value, key);
  return value;
}

function memberOf(value: Json | undefined, key: string): Json | undefined {
  if (Array.isArray(value)) return /^(0|[1-9]\d*)$/.test(key) ? value[Number(key)] : undefined;
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** Declaring `payee` covers `payee.iban`, and declaring `payee.iban` covers the `payee` on the way to it. */
export function isDeclaredArgument(path: string, declared: readonly string[]): boolean {
  return declared.some((known) => `${path}.`.startsWith(`${known}.`) || known.startsWith(`${path}.`));
}
