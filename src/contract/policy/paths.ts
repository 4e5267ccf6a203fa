// A file has many spellings, and a policy compares text. So policies are given one spelling of each path argument.

import { posix } from 'node:path';
import { isObject, type Json } from '../../model/json.js';
import { limits } from '../../model/limits.js';
import { argumentAt, foldCase } from '../argument-path.js';
import type { Rule } from './rule.js';

/** A tool's keys in the contract. */
export interface PathSettings {
  readonly paths: readonly string[];
  readonly relativeTo?: string;
}

export const ABSOLUTE_FOLDER = /^(?:\/|[A-Za-z]:[\\/])/;

const DRIVE = /^[a-z]:/i;

/** Tools disagree on these: some expand `~` or a variable, take a URL, or trim quotes, spaces and a leading `@`. */
const UNCERTAIN = /^$|^[~@$%]|^[\s"']|[\s"']$|^[a-z][\w+.-]*:|\p{Cc}/iu;

/** A share or device, another stream, a short name such as `SECRET~1`, or a name whose last dot or space is dropped. */
const UNCERTAIN_ON_WINDOWS = /^\/\/|:|~\d|[^./]\.+(?:\/|$)|\.{3}(?:\/|$)| (?:\/|$)/;

/**
 * The arguments as policies see them. Cedar cannot match the items of a list, so a list of paths gives one version for
 * each item, and every version must be permitted. Throws if it cannot be known which file is meant.
 */
export function withNormalPaths(args: Json, { paths, relativeTo }: PathSettings): Json[] {
  let versions = [args];
  for (const name of paths) {
    const given = argumentAt(args, name) ?? [];
    const items = Array.isArray(given) ? given : [given];
    if (items.length === 0) continue;
    if (versions.length * items.length > limits.pathsPerCall) {
      throw new Error(`its paths would need more than ${limits.pathsPerCall} verdicts. Send fewer in one call`);
    }
    const normal = items.map((item) => normalised(name, item, relativeTo));
    versions = versions.flatMap((version) => normal.map((path) => replaced(version, name.split('.'), path)));
  }
  return versions;
}

/**
 * Many disks take `SECRET` for `secret`, and the gate cannot tell which. So it throws if a path in these normalised
 * arguments escapes a rule that restricts it by its letter case alone.
 */
export function refuseOtherCase(args: Json, { paths }: PathSettings, rules: readonly Rule[]): void {
  for (const name of paths) {
    const path = argumentAt(args, name);
    if (typeof path !== 'string') continue;
    for (const rule of rules.filter(restricts)) {
      const patterns = rule.patterns.filter((each) => each.path.join('.') === `arguments.${name}`);
      const exact = new Set(
        patterns.filter(({ pieces }) => fits(path, pieces)).map(({ pieces }) => folded(pieces.join('*'))),
      );
      const near = patterns.find(
        ({ pieces }) => !exact.has(folded(pieces.join('*'))) && fits(folded(path), pieces.map(folded)),
      );
      if (near) {
        throw new Error(
          `"${name}" differs only in letter case from "${near.pieces.join('*')}" in policy "${rule.name}", and some disks take them for one file`,
        );
      }
    }
  }
}

/**
 * A rule about all within a folder must also meet a call on the folder, which could list or move all of it. Such a
 * path is therefore judged once more, with its final slash.
 */
export function withFolders(versions: Json[], { paths }: PathSettings, rules: readonly Rule[]): Json[] {
  const patterns = rules.filter(restricts).flatMap((rule) => rule.patterns);
  const folders = versions.flatMap((args) =>
    paths.flatMap((name) => {
      const path = argumentAt(args, name);
      if (typeof path !== 'string') return [];
      const isMet = patterns
        .filter((each) => each.path.join('.') === `arguments.${name}`)
        .map(({ pieces }) => pieces.map(folded))
        .some((pieces) => fits(folded(`${path}/`), pieces) && !fits(folded(path), pieces));
      return isMet ? [replaced(args, name.split('.'), `${path}/`)] : [];
    }),
  );
  return [...versions, ...folders];
}

function restricts({ effect, annotations }: Rule): boolean {
  return effect === 'forbid' || ['risk', 'approvers', 'signatures'].some((key) => annotations.has(key));
}

function folded(text: string): string {
  return foldCase(text).replaceAll('ς', 'σ').normalize('NFC');
}

/** As Cedar's `like`. */
function fits(text: string, [first = '', ...rest]: readonly string[]): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.slice(at).endsWith(last);
}

function normalised(name: string, given: Json, relativeTo = ''): string {
  if (typeof given !== 'string') throw new Error(`"${name}" must be a path, or a list of paths`);
  const isWindows = DRIVE.test(relativeTo);
  const spell = (path: string): string =>
    (isWindows ? path.replaceAll('\\', '/').toLowerCase() : path).normalize('NFC');
  const [path, folder] = [spell(given), spell(relativeTo)];
  const hasDrive = isWindows && /^[a-z]:\//.test(path);
  const rest = hasDrive ? path.slice(2) : path;
  if (UNCERTAIN.test(rest) || (isWindows ? UNCERTAIN_ON_WINDOWS.test(rest) : rest.includes('\\'))) {
    throw new Error(`tools differ on which file "${name}" names. Send a plain, absolute path`);
  }
  if (folder === '' && !rest.startsWith('/')) {
    throw new Error(
      `"${name}" is a relative path. Send an absolute one, or give the tool "relativeTo" in the contract`,
    );
  }
  const drive = isWindows ? (hasDrive ? path : folder).slice(0, 2) : '';
  const joined = rest.startsWith('/') ? rest : `${folder.slice(drive.length)}/${rest}`;
  return drive + posix.normalize(joined).replace(/(?<=.)\/$/, '');
}

function replaced(value: Json | undefined, [key, ...inner]: readonly string[], path: string): Json {
  if (key === undefined) return path;
  if (Array.isArray(value)) return value.with(Number(key), replaced(value[Number(key)], inner, path));
  return isObject(value) ? { ...value, [key]: replaced(value[key], inner, path) } : path;
}
