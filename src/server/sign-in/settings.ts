import { z } from 'zod';
import type { Access, Vouched } from '../../authority/sign-in.js';
import { parseDuration } from '../../contract/duration.js';
import { readText } from '../../contract/read-file.js';
import { parseYamlFile } from '../../contract/yaml-file.js';
import { isLoopback, isPrivateChannel } from '../../http/loopback.js';
import { CustodyError } from '../../model/errors.js';
import { declaredName } from '../../operations/fields.js';
import type { ServerNames } from '../console/strangers.js';

const LONGEST_LIFE = '12h';

const text = z.string().trim().min(1);

const group = z
  .strictObject({ roles: z.array(declaredName).default([]), access: z.enum(['viewer', 'admin']).optional() })
  .refine(({ roles, access }) => roles.length > 0 || access, 'give it roles, access or both');

const file = z.strictObject({
  issuer: text.refine(isIssuer, "expected the provider's https:// address, without /.well-known/"),
  clientId: text,
  groups: z.record(z.string(), group).refine((groups) => Object.keys(groups).length > 0, 'name at least one group'),
  nameClaim: text.default('email'),
  groupsClaim: text.default('groups'),
  scopes: z.array(text).optional(),
  tokenLife: text.refine(isLife, `expected a duration such as 30m, of at most ${LONGEST_LIFE}`).default('1h'),
});

export type SignInSettings = z.output<typeof file> & { readonly clientSecret?: string };

/** Given a discovery document's own address, the library would take whichever issuer that names. */
function isIssuer(given: string): boolean {
  return URL.canParse(given) && isPrivateChannel(new URL(given)) && !/[?#@]|\/\.well-known\//.test(given);
}

function isLife(given: string): boolean {
  try {
    return parseDuration(given) <= parseDuration(LONGEST_LIFE);
  } catch {
    return false;
  }
}

export async function readSignInSettings(path: string, clientSecret: string | undefined): Promise<SignInSettings> {
  const yaml = await readText(path);
  if (yaml === undefined) throw new CustodyError('invalid-input', `There is no sign-in file at ${path}.`);
  const { data, mistakes } = parseYamlFile(yaml);
  const parsed = file.safeParse(data);
  if (mistakes.length === 0 && parsed.success) {
    return { ...parsed.data, clientSecret: clientSecret?.trim() || undefined };
  }
  const faults =
    mistakes.length > 0
      ? mistakes.map(({ line, message }) => `${path}:${line}: ${message}`)
      : (parsed.error?.issues ?? []).map((issue) => `${path}: ${issue.path.join('.') || 'the file'}: ${issue.message}`);
  throw new CustodyError('invalid-input', faults.join('\n'));
}

/** The provider sends people back to an address that the operator named, and never to one that a request did. */
export function refuseUnsafeAddress({ host, publicUrl }: ServerNames): void {
  if (publicUrl === undefined ? isLoopback(host) : isPrivateChannel(new URL(publicUrl))) return;
  throw new CustodyError('invalid-input', '--sign-in needs --public-url, with the https:// address of this server.');
}

/** What a member of these groups may do. Names are compared exactly, since to a provider Admins and admins may differ. */
export function rightsOf(
  settings: SignInSettings,
  groups: readonly string[],
): Pick<Vouched, 'access' | 'groupRoles' | 'lifeMs'> {
  const matched = Object.entries(settings.groups).flatMap(([name, given]) => (groups.includes(name) ? [given] : []));
  const groupRoles = [...new Set(matched.flatMap(({ roles }) => roles))];
  let access: Access | undefined;
  if (matched.length > 0) access = groupRoles.length > 0 ? 'approver' : 'viewer';
  if (matched.some((given) => given.access === 'admin')) access = 'admin';
  return { access, groupRoles, lifeMs: parseDuration(settings.tokenLife) };
}
