const HEX = '[0-9a-f]';
const TRAIL = `%[89ab]${HEX}`;

// Escaping is often applied twice over, hence the repeated backslashes, `25` and `amp;`.
const FORMS = [
  `\\\\{1,8}(?:u${HEX}{4}|x${HEX}{2}|[nrt"'/])`,
  `%(?:25){0,3}[0-7]${HEX}|%[cd]${HEX}${TRAIL}|%e${HEX}(?:${TRAIL}){2}|%f[0-4](?:${TRAIL}){3}`,
  `&(?:amp;){0,3}(?:#\\d{1,7}|#x${HEX}{1,6}|[a-z]{2,8});`,
].join('|');

const ESCAPE_HERE = new RegExp(FORMS, 'iy');
const EVERY_ESCAPE = new RegExp(FORMS, 'gi');

const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", commat: '@', szlig: 'ß' }));
const ACCENTS = new Map(
  Object.entries({ grave: 0x300, acute: 0x301, circ: 0x302, tilde: 0x303, uml: 0x308, ring: 0x30a, cedil: 0x327 }),
);

/** The JSON, URL or HTML escape that starts at this offset. */
export function escapeAt(text: string, offset: number): string | undefined {
  ESCAPE_HERE.lastIndex = offset;
  return ESCAPE_HERE.exec(text)?.[0];
}

export function unescaped(text: string): string {
  return text.replace(EVERY_ESCAPE, meaningOf);
}

/** The character that one escape stands for. */
export function meaningOf(written: string): string {
  if (written.startsWith('%')) {
    return Buffer.from(written.replace(/^%(?:25)*(?=..)|%/g, ''), 'hex').toString();
  }
  if (written.startsWith('&')) return entity(written.replace(/^&(?:amp;)*(?=.)/i, '').slice(0, -1));
  const body = written.replace(/^\\+/, '');
  if (body.length > 1) return String.fromCharCode(Number.parseInt(body.slice(1), 16));
  return /[nrt]/i.test(body) ? ' ' : body;
}

function entity(name: string): string {
  if (name.startsWith('#')) return String.fromCodePoint(Math.min(Number(`0${name.slice(1)}`), 0x10ffff));
  const accent = ACCENTS.get(name.slice(1));
  return ENTITIES.get(name) ?? (accent ? `${name[0]}${String.fromCharCode(accent)}` : ' ');
}
