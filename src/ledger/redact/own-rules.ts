import { isMarker, type SecretSpan } from './scanner.js';

const ENDINGS = [
  'pass(?:word|wd|phrase)',
  '(?:api|secret|secret[_-]?access|private|account|subscription)[_ -]?key',
  '(?:client|api|app|webhook|signing|jwt)[_-]?secret',
  '(?:access|refresh|auth|session|security|bearer|api|bot|private)[_-]?token',
].join('|');
// With a word in front these are business data: `prior_authorization`, `trade_secret`, `fortune_cookie`.
const WHOLE_NAMES = '(?:proxy-)?authorization|secret|(?:set-)?cookie|id_token';
const NAME = String.raw`(?:${ENDINGS}|(?<![\w-])(?:${WHOLE_NAMES}))`;

const MEMBER_NAME = new RegExp(
  `(?:${ENDINGS}|(?:db|user|smtp|admin)[_-]?(?:pass|pwd)|(?:^|\\.)(?:${WHOLE_NAMES}))$`,
  'i',
);

const HEADER_NAME = /^(?:(?:proxy-)?authorization|(?:set-)?cookie|(?:\w{1,20}-){1,3}(?:key|token))$/i;
/** `--no-password` and `--ask-password` take no value. */
const FLAG = String.raw`--(?!no-|ask-)(?:[\w-]{0,30}(?:${ENDINGS})|secret|token)`;
const WHOLE_FLAG = new RegExp(`^${FLAG}$`, 'i');
const USER_FLAG = /^(?:-[uU]|--(?:proxy-)?user)$/;

const AUTHORIZATION = String.raw`authorization["']?[ \t]{0,8}[:=,][ \t]{0,8}["']?`;
/** A shell's word, quoted or bare, unless it is another option, a variable or a placeholder. */
const WORD = String.raw`["']?(?![[{<$])((?<=")[^"\n]{1,1024}(?=")|(?<=')[^'\n]{1,1024}(?=')|(?<!["'])[^\s"'\\;&|-][^\s"'\\;&|]*)`;
/** After `user:`, which the quote, if there is one, came before. */
const AFTER_USER = String.raw`["']?[^\s"':]{0,256}:(?![[{<$])((?<="[^\s"':]{0,256}:)[^"\n]{1,1024}(?=")|(?<='[^\s"':]{0,256}:)[^'\n]{1,1024}(?=')|[^\s"'\\;&|]+)`;

/** As in "prior authorization: basic coverage". */
const WORD_OF_PROSE = /^[A-Z]?[a-z-]{1,20}\.?$/;

/** As in `password: string` and `password: user.password,`. */
const CODE = /^[A-Za-z_.]{1,60}$|[,(]/;

type Rule = readonly [kind: string, pattern: RegExp, unless?: RegExp];

/** Each pattern ends with its one group, the secret. Every repeat that can fail is bounded, to keep the scan linear. */
const RULES: readonly Rule[] = [
  ['Custody token', /(cst_[0-9a-z]{24}_[\w-]{43})/g],
  ['Stripe key', /(?<![A-Za-z])((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{8}[A-Za-z0-9+/=]*)/g],
  ['Google key', /(?<![A-Za-z0-9+/])(AIza[\w-]{30}|GOCSPX-[\w-]{20}|ya29\.[\w-]{20}[\w.-]*)/g],
  ['bearer token', named(String.raw`${AUTHORIZATION}bearer[ \t]{1,8}([\w.~+/|:=-]+)`)],
  ['JSON web token', /(?<![\w-])(eyJ[\w-]{8,4096}\.eyJ[\w-]{8,16384}\.[\w-]{16})/g],
  [
    'credential',
    named(String.raw`${AUTHORIZATION}(?:basic|token|api-?key|negotiate|ntlm)[ \t]{1,8}([\w.~+/|:=-]+)`),
    WORD_OF_PROSE,
  ],
  // The library passes over keys that are short, as Ed25519's are, encrypted or cut off.
  [
    'private key',
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----\s{1,8}(?:[\w-]{1,40}: [^\n]{0,200}\n\s{0,8}){0,8}([A-Za-z0-9+/=\r\n]{32,16384})/g,
  ],
  // A member, as JSON and Python print it, and as a connection string, a query or an environment file has it.
  ['credential', named(String.raw`${NAME}(?:["']\s{0,8}:\s{0,8}|=)"((?:[^"\\\n]|\\.){1,16384})(?=")`)],
  ['credential', named(String.raw`${NAME}(?:["']\s{0,8}:\s{0,8}|=)'((?:[^'\\\n]|\\.){1,16384})(?=')`)],
  ['credential', named(String.raw`(?:${ENDINGS}|; ?pwd)=(?![=[{<$])([^\s"'\\;&]+)`)],
  ['credential', new RegExp(`(?<!PAGE)_(?:TOKEN|SECRET)=${WORD}`, 'g')],
  // An element of XML, as in a SOAP header.
  ['credential', named(String.raw`<[\w:.-]{0,40}(?:${ENDINGS})(?: [^<>]{0,400})?>([^<>\s][^<>\n]{0,1024})(?=</)`)],
  // A line of YAML.
  [
    'credential',
    new RegExp(String.raw`^[ \t-]{0,40}[\w.]{0,40}(?:${ENDINGS}): {1,8}${WORD}(?=["']?[ \t]{0,8}$)`, 'gim'),
    CODE,
  ],
  // A header in text, and a command's option.
  [
    'credential',
    named(String.raw`(?:api-key|(?:auth|access|private|security)-token):[ \t]{0,8}(?![[{<$])([^\s"'\\;,]+)`),
  ],
  ['credential', named(String.raw`(?<![\w-])(?:set-)?cookie:[ \t]{0,8}([\w.-]{1,64}=[^\r\n"'\\]{1,8192})`)],
  ['credential', named(String.raw`${FLAG}(?:[ \t]{1,8}|=)${WORD}`)],
];

/** These options mean a password only to this program. To `docker run`, `-u a:b` is a user and a group. */
const PROGRAMS: readonly (readonly [command: RegExp, option: RegExp])[] = [
  [
    commandOf('curl'),
    new RegExp(String.raw`\s(?:-[a-zA-Z]{0,8}[uU] {0,8}|--(?:proxy-)?user[ =]{1,8})${AFTER_USER}`, 'g'),
  ],
  [commandOf('mysql(?:dump|admin)?'), new RegExp(String.raw`\s-p(?!\s)${WORD}`, 'g')],
  [commandOf('docker login'), new RegExp(String.raw`\s-p {1,8}${WORD}`, 'g')],
  [commandOf('sshpass'), new RegExp(`^sshpass {1,8}-p {0,8}${WORD}`, 'g')],
];

/** One matches wherever a rule does, however often the text was escaped as JSON. */
export const ownHints: readonly RegExp[] = [
  ...[/cst_/, /k_live_/, /k_test_/, /whsec_/, /AIza/, /GOCSPX-/, /ya29\./, /\.eyJ/],
  /private key[- ]/,
  /authorization/,
  // These start from punctuation and look back, since most letters would begin one of their words.
  /[="'](?<=(?:pass(?:word|wd|phrase)|pwd|key|secret|token|cookie)\\*.)/,
  /:(?<=(?:pass(?:word|wd|phrase)|[\w-](?:key|token|secret)|cookie):)/,
  /--(?:\w[\w-]{0,45})?(?:pass|key|secret|token)/,
  /<[\w:.-]{0,60}(?:pass|key|secret|token)/,
  // The options in `PROGRAMS`.
  /-(?<=\s-)(?:-?[a-z-]{0,8}u|p)/,
];

export function scanWithOwnRules(text: string): SecretSpan[] {
  const findings = RULES.flatMap((rule) => spansOf(rule, text, 0));
  for (const [command, option] of PROGRAMS) {
    for (const { 0: line, index } of text.matchAll(command)) {
      for (const span of spansOf(['credential', option], line, index)) findings.push(span);
    }
  }
  return findings;
}

function spansOf([kind, pattern, unless]: Rule, text: string, offset: number): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (const { 0: match, 1: secret = '', index } of text.matchAll(pattern)) {
    const end = offset + index + match.length;
    if (unless?.test(secret)) continue;
    // A shell would run `$(…)`, so an approver must see it.
    if (isSecretValue(secret) && !secret.includes('$(')) spans.push({ start: end - secret.length, end, kind });
  }
  return spans;
}

/** From a program's name to the end of its line, and of the lines that a backslash continues. */
function commandOf(program: string): RegExp {
  return new RegExp(String.raw`\b${program}(?![\w-]).*(?:(?<=\\)\r?\n.*){0,200}`, 'g');
}

/** Whether this item of a list may name the next as a credential. It is asked of every short string in a list. */
export function isLabel(item: string): boolean {
  return (
    item.length <= 48 &&
    (item.charAt(0) === '-' ? USER_FLAG.test(item) || WHOLE_FLAG.test(item) : MEMBER_NAME.test(item))
  );
}

/**
 * Where the secret starts in `value`, the item at `at`, if the item before is its label: in a list of a command's arguments, in a name and its
 * value, or in a flat list of headers. Undefined if that item is only the next in a list of names.
 */
export function secretStart(list: readonly unknown[], at: number, value: unknown): number | undefined {
  const label = list[at - 1];
  if (typeof label !== 'string' || typeof value !== 'string' || !isLabel(label)) return undefined;
  if (USER_FLAG.test(label)) {
    const isContainer = list.slice(0, 4).some((word) => word === 'run' || word === 'exec');
    return isContainer || !value.includes(':') ? undefined : value.indexOf(':') + 1;
  }
  if (label.startsWith('-')) return value.startsWith('-') ? undefined : 0;
  const isPaired = at % 2 === 1 && (list.length === 2 || HEADER_NAME.test(label));
  return isPaired && !/^[A-Za-z]{1,20}(?:[_.-][A-Za-z]{1,20}){0,4}$/.test(value) ? 0 : undefined;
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
