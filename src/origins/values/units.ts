/** By what they measure: each unit's names, and its size. */
const MEASURES: Record<string, Record<string, number>> = {
  money: { 'cents cent pence centimes centavos paise rappen minor': 0.01 },
  mass: {
    'mcg µg μg ug microgram micrograms': 1e-6,
    'mg milligram milligrams': 1e-3,
    'g gram grams': 1,
    'kg kilo kilos kilogram kilograms': 1e3,
    'tonne tonnes': 1e6,
    'oz ounce ounces': 28.349523125,
    'lb lbs': 453.59237,
  },
  volume: {
    'ml millilitre millilitres milliliter milliliters': 1e-3,
    'l litre litres liter liters': 1,
    'gal gallon gallons': 3.785411784,
  },
  length: {
    mm: 1e-3,
    cm: 0.01,
    'm metre metres meter meters': 1,
    'km kilometres kilometers': 1e3,
    'inch inches': 0.0254,
    'ft feet': 0.3048,
    'mi mile miles': 1609.344,
  },
  time: {
    'sec seconds': 1,
    'min mins minute minutes': 60,
    'h hr hrs hour hours stunden heures horas': 3600,
    'day days tage tagen jours días dias giorni dagen': 86_400,
    'week weeks wochen semaines semanas': 604_800,
  },
  calendar: {
    'month months monthly monate monaten mois meses': 1,
    'quarter quarters quarterly': 3,
    'year years yearly annual annually jahre jahren ans años': 12,
  },
  energy: { wh: 1, kwh: 1e3, mwh: 1e6 },
  ratio: { '% percent pct percentage prozent pourcent': 0.01, 'bp bps': 1e-4 },
};

export interface Unit {
  readonly name: string;
  readonly measure: string;
  readonly size: number;
}

const UNITS = new Map(
  Object.entries(MEASURES).flatMap(([measure, units]) =>
    Object.entries(units).flatMap(([spellings, size]) => {
      const names = spellings.split(' ');
      const unit: Unit = { name: names[0] as string, measure, size };
      return names.map((name) => [name, unit] as const);
    }),
  ),
);

/** Any currency's main unit. Which currency it is does not matter here, since an exchange takes a rate. */
const MONEY: Unit = { name: 'money', measure: 'money', size: 1 };
export const CURRENCY =
  'USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW|TRY|AED|Rs|Fr|kr|zł';
const MONEY_BEFORE = new RegExp(`(?:\\p{Sc}|(?<!\\p{L})(?:${CURRENCY})\\.?)\\s?-?$`, 'u');
const MONEY_AFTER = new RegExp(
  `^\\s?(?:\\p{Sc}(?!\\d)|[円元]|(?:${CURRENCY}|[Ee]uros?|dollars?|francs?)(?!\\p{L}))`,
  'u',
);

export function unitNamed(word: string): Unit | undefined {
  return UNITS.get(word.toLowerCase());
}

/** The unit that is written beside a number. */
export function unitBetween(before: string, after: string): Unit | undefined {
  const [, word = ''] =
    /^[\s-]?(?:(?:euro|US|calendar) ?)?(%|\p{L}+)/u.exec(after.replace(/per cent|pour cent|por ciento/i, '%')) ?? [];
  const unit = unitNamed(word);
  if (unit?.measure === 'ratio' || unit?.measure === 'money') return unit;
  if (MONEY_BEFORE.test(before) || MONEY_AFTER.test(after)) return MONEY;
  return unit ?? (/\b(?:cents|pence|minor units)\W{0,3}(?:is |are )?$/i.test(before) ? unitNamed('cents') : undefined);
}
