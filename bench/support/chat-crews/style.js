// Chance, and the ways in which a crew writes its figures, documents and replies.

export function chance(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) >>> 0;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const mixed = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
    return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
  };
  const int = (low, high) => low + Math.floor(next() * (high - low + 1));
  const pick = (list) => list[int(0, list.length - 1)];
  const shuffle = (list) =>
    list
      .map((item) => [next(), item])
      .sort((a, b) => a[0] - b[0])
      .map(([, item]) => item);
  const digits = (count) => Array.from({ length: count }, (_, at) => int(at ? 0 : 1, 9)).join('');
  const amount = (low, high) => (next() < 0.4 ? int(low, high) : int(low * 100, high * 100) / 100);
  return { int, pick, shuffle, digits, amount, odds: (share) => next() < share };
}

export const round = (value, places = 2) => Math.round(value * 10 ** places + 1e-7) / 10 ** places;
export const addDays = (day, days) => new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);

const LOCALES = {
  'en-US': 'USD',
  'en-GB': 'GBP',
  'de-DE': 'EUR',
  'fr-FR': 'EUR',
  'de-CH': 'CHF',
  'en-IN': 'INR',
  'pt-BR': 'BRL',
  'sv-SE': 'SEK',
};

export function writing(random, locale = random.pick(Object.keys(LOCALES))) {
  const currency = new Intl.NumberFormat(locale, {
    style: 'currency',
    currency: LOCALES[locale],
    currencyDisplay: random.pick(['symbol', 'code']),
  });
  const plain = new Intl.NumberFormat(locale, { maximumFractionDigits: 4 });
  const dateStyle = random.pick(['long', 'long', 'medium', 'iso']);
  const calendar = dateStyle === 'iso' ? undefined : new Intl.DateTimeFormat(locale, { dateStyle, timeZone: 'UTC' });
  return {
    locale,
    money: (value) => currency.format(value),
    number: (value) => plain.format(value),
    date: (day) => calendar?.format(new Date(day)) ?? day,
    id: (value) => value,
  };
}

const LAYOUTS = [
  (rows) => ['| Item | Value |', '|---|---:|', ...rows.map(([name, value]) => `| ${name} | ${value} |`)].join('\n'),
  (rows) => rows.map(([name, value]) => `- **${name}:** ${value}`).join('\n'),
  (rows) => rows.map(([name, value], at) => `${at + 1}. ${name} – ${value}`).join('\n'),
  (rows) => rows.map(([name, value]) => `${name}: ${value}`).join('\n'),
];

export const list = (random, rows) => random.pick(LAYOUTS)(rows);

export function paper(random, title, rows) {
  const footer = random.pick([
    `Page 1 of ${random.int(1, 4)}`,
    `Questions? Call +44 20 7946 0${random.digits(3)}, 9:00 to 17:30.`,
    `Suite ${random.digits(3)}, ${random.int(2, 99)} Harbour Road. Our ref. ${random.digits(5)}/26`,
    `Form version ${random.int(1, 9)}.${random.int(0, 9)}. Keep for 10 years.`,
  ]);
  if (random.odds(0.2)) return { title, fields: Object.fromEntries(rows), footer };
  return `## ${title}\n\n${list(random, rows)}\n\n${footer}`;
}

/** A reply as a chat model gives one: an opening, perhaps its working, the answer, and an offer. */
export function answer(random, { name, text, rows, working }) {
  const opening = random.pick([
    '',
    'Sure! ',
    "I've gone through it. ",
    'Here is what I found:\n\n',
    '### Summary\n\n',
    'Done, in 2 steps. ',
  ]);
  const table = rows?.length && random.odds(0.5) ? `\n${list(random, rows)}\n\n` : '';
  const result =
    working && random.odds(0.5)
      ? `${working} = **${text}**, which is the ${name}.`
      : random.pick([
          `The ${name} is **${text}**.`,
          `**${name}: ${text}**`,
          `That gives ${text} as the ${name}.`,
          `I make the ${name} ${text}.`,
        ]);
  const offer = random.pick([
    '',
    '',
    '\n\nLet me know if you need anything else!',
    `\n\nConfidence: ${random.int(90, 99)}%.`,
    '\n\n> Note: please review within 48 hours.',
  ]);
  return opening + table + result + offer;
}
