import { isMarker, type SecretSpan } from './scanner.js';

const ENDINGS = [
  'pass(?:word|wd|phrase)',
  '(?:api|secret|secret[_-]?access|private|account)[_-]?key',
  '(?:client|api|app|webhook|signing|jwt)[_-]?secret',
  '(?:access|refresh|auth|session|security|bearer|api|bot)[_-]?token',
].join('|');
// With a word in front these are business data: `prior_authorization`, `trade_secret`, `fortune_cookie`.
const WHOLE_NAMES = '(?:proxy-)?authorization|secret|(?:set-)?cookie|id_token';
const NAME = String.raw`(?:${ENDINGS}|(?<![\w-])(?:${WHOLE_NAMES}))`;

const MEMBER_NAME = new RegExp(`(?:${ENDINGS}|(?:^|\\.)(?:${WHOLE_NAMES}))$`, 'i');

/** Each pattern ends with its one group, the secret. Every repeat that can fail is bounded, to keep the scan linear. */
const RULES: readonly (readonly [kind: string, pattern: RegExp])[] = [
  ['Custody token', /(cst_[0-9a-z]{24}_[\w-]{43})/g],
  ['bearer token', /authorization["']?[ \t]{0,8}[:=,][ \t]{0,8}["']?bearer[ \t]{1,8}([\w.~+/|:=-]+)/gi],
  // The library passes over keys that are short, as Ed25519's are, encrypted or cut off.
  ['private key', /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s{1,8}([A-Za-z0-9+/=\r\n]{32,16384})/g],
  // A member, as JSON and Python print it, and as a connection string, a query or an environment file has it.
  ['credential', named(String.raw`${NAME}(?:["']\s{0,8}:\s{0,8}|=)"((?:[^"\\\n]|\\.){1,16384})(?=")`)],
  ['credential', named(String.raw`${NAME}(?:["']\s{0,8}:\s{0,8}|=)'((?:[^'\\\n]|\\.){1,16384})(?=')`)],
  ['credential', named(String.raw`(?:${ENDINGS}|; ?pwd)=(?![=[{<$])([^\s"'\\;&]+)`)],
];

/** One matches wherever a rule does, however often the text was escaped as JSON. */
export const ownHints: readonly RegExp[] = [
  /cst_/,
  /private key-/,
  /authorization/,
  /(?:pass(?:word|wd|phrase)|pwd|key|secret|token|cookie)(?:=|\\*["'])/,
];

export function scanWithOwnRules(text: string): SecretSpan[] {
  const findings: SecretSpan[] = [];
  for (const [kind, pattern] of RULES) {
    for (const { 0: match, 1: secret = '', index } of text.matchAll(pattern)) {
      const end = index + match.length;
      if (isSecretValue(secret)) findings.push({ start: end - secret.length, end, kind });
    }
  }
  return findings;
}

export function isCredentialName(name: string): boolean {
  return MEMBER_NAME.test(name);
}

/** An empty value tells an auditor that none was sent, and a marker already names its kind. */
export function isSecretValue(value: string): boolean {
  return value !== '' && !isMarker(value);
}

function named(source: string): RegExp {
  return new RegExp(source, 'gi');
}
