import { isObject, type Json, type JsonObject } from '../model/json.js';
import { isCredentialName, isLabel, isSecretValue, secretStart } from './redact/own-rules.js';
import { marker } from './redact/scanner.js';
import { loadSecretlint } from './redact/secretlint.js';
import { mayHoldCredential, redactText } from './redact/text.js';

type RedactText = (text: string) => string;

/** Payloads repeat the same few member names, and a look-up is cheaper than two patterns. */
const plainNames = new Set<string>();
const PLAIN_NAMES_KEPT = 4096;
const PLAIN_NAME_CHARS = 64;

const PASSWORD = /^pass(?:word|wd|phrase)$/i;
const SHORT_FOR_PASSWORD = /^(?:pass|pwd)$/i;

/**
 * The value with each credential replaced by `[redacted: <kind>]`, or the very same value if it holds none.
 * Deterministic and idempotent. The caller must have bounded the value's depth, as `nearestJson` does.
 */
export async function redact(value: Json): Promise<Json> {
  if (!isSuspect(value)) return value;
  const secretlint = await loadSecretlint();
  return redactValue(value, (text) => redactText(text, secretlint));
}

/** Nearly every payload ends here, without a copy and without the library being loaded. */
export function isSuspect(value: Json | undefined): boolean {
  if (typeof value === 'string') return mayHoldCredential(value);
  if (Array.isArray(value)) return value.some((item) => isSuspect(item) || (typeof item === 'string' && isLabel(item)));
  if (!isObject(value)) return false;
  return (
    namesCredential(value) ||
    hasLogin(value) ||
    Object.keys(value).some((name) => isSuspectName(name) || isSuspect(value[name]))
  );
}

/** As in `{ name: 'Authorization', value: '…' }`, which is how many tools list headers and variables. */
function namesCredential({ value, name, key }: JsonObject): boolean {
  return typeof value === 'string' && [name, key].some((label) => typeof label === 'string' && isCredentialName(label));
}

/** Alone, `pass` may be a test's result and `pwd` a folder. Beside a user's name they are a password. */
function hasLogin({ user, username, uid, login }: JsonObject): boolean {
  return typeof (user ?? username ?? uid ?? login) === 'string';
}

function isSuspectName(name: string): boolean {
  if (plainNames.has(name)) return false;
  if (isCredentialName(name) || mayHoldCredential(name)) return true;
  if (plainNames.size >= PLAIN_NAMES_KEPT) plainNames.clear();
  if (name.length <= PLAIN_NAME_CHARS) plainNames.add(name);
  return false;
}

function redactValue(value: Json, inText: RedactText, namedAsCredential = false): Json {
  if (typeof value === 'string') {
    const text = inText(value);
    return namedAsCredential && isSecretValue(text) ? marker('credential') : text;
  }
  if (Array.isArray(value)) {
    const items = value.map((item, at) => {
      const redacted = redactValue(item, inText, namedAsCredential);
      const start = secretStart(value, at, redacted);
      const text = redacted as string;
      return start !== undefined && isSecretValue(text.slice(start))
        ? text.slice(0, start) + marker('credential')
        : redacted;
    });
    return items.every((item, index) => Object.is(item, value[index])) ? value : items;
  }
  return isObject(value) ? redactMembers(value, inText, namedAsCredential) : value;
}

function redactMembers(object: JsonObject, inText: RedactText, namedAsCredential: boolean): JsonObject {
  const isLogin = hasLogin(object);
  const renamed = redactNames(Object.keys(object), inText);
  let changed = renamed.size > 0;
  const members = Object.entries(object).map(([original, item]) => {
    const name = renamed.get(original) ?? original;
    const isNamed =
      isCredentialName(name) ||
      (name === 'value' && (namedAsCredential || namesCredential(object))) ||
      (isLogin && SHORT_FOR_PASSWORD.test(name));
    const isPin = typeof item === 'number' && PASSWORD.test(name);
    const redacted = isPin ? marker('credential') : item === undefined ? item : redactValue(item, inText, isNamed);
    changed ||= !Object.is(redacted, item);
    return [name, redacted];
  });
  return changed ? Object.fromEntries(members) : object;
}

/** Names that become alike are numbered, so that no member is lost, and in sorted order, as canonical JSON has them. */
function redactNames(names: readonly string[], inText: RedactText): Map<string, string> {
  const renamed = new Map<string, string>();
  const taken = new Set(names);
  const counts = new Map<string, number>();
  for (const original of names.filter(mayHoldCredential).sort()) {
    const redacted = inText(original);
    if (redacted === original) continue;
    let name = redacted;
    let count = counts.get(redacted) ?? 1;
    while (taken.has(name)) name = `${redacted} (${++count})`;
    counts.set(redacted, count);
    taken.add(name);
    renamed.set(original, name);
  }
  return renamed;
}
