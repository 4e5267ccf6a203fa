// A recorded value, for people. A record becomes a table of its fields. Long values are shortened, so that
// they push out no field.
import { html } from 'hono/html';
import { counted } from '../../model/counted.js';
import { isObject, type Json } from '../../model/json.js';
import { parseJson } from '../../model/json-text.js';
import { lines, type Markup, words } from './markup.js';

/** A report is for reading. The bundle holds every value whole. */
const TEXT_CHARS = 3000;
const FIELD_CHARS = 600;
const NAME_CHARS = 120;
const LIST_ITEMS = 20;
/** Some two hundred pages. */
const ROWS = 10_000;
/** An item of a list that has no more fields than this, all single values, takes one row. */
const INLINE_FIELDS = 12;

type Field = readonly [name: string, value: Json];

/** All that a call asked for, with every item of every list, since any of them may be a payment. */
export function allOf(recorded: Json | undefined): Markup | undefined {
  return value(recorded, ROWS);
}

export function value(recorded: Json | undefined, listItems = LIST_ITEMS): Markup | undefined {
  if (recorded === undefined) return undefined;
  const held = typeof recorded === 'string' ? recordIn(recorded) : recorded;
  if (!hasParts(held)) return html`<div class="value">${plain(held, TEXT_CHARS)}</div>`;
  const rows: Markup[] = [];
  for (const row of rowsOf(held, '', listItems)) {
    const isPastLimit = rows.length === ROWS;
    rows.push(isPastLimit ? field('…', aside(`and more, past the ${counted(ROWS, 'row')} that a report shows`)) : row);
    if (isPastLimit) break;
  }
  return html`<table class="fields"><tbody>${rows}</tbody></table>`;
}

/** Other systems often log a record as the text of its JSON. */
function recordIn(text: string): Json {
  if (!/^\s*[[{]/.test(text)) return text;
  try {
    return parseJson(text, { uniqueKeys: true });
  } catch {
    return text;
  }
}

function* rowsOf(whole: Json, path: string, listItems: number): Generator<Markup> {
  const isList = Array.isArray(whole);
  const parts = isList ? partsOf(whole.slice(0, listItems)) : partsOf(whole).sort(([, a], [, b]) => rank(a) - rank(b));
  for (const [name, part] of parts) {
    const label = path ? `${path} › ${name}` : name;
    if (!hasParts(part)) yield field(label, plain(part, FIELD_CHARS));
    else if (isList && fitsOneRow(part)) yield field(label, partsOf(part).map(inline));
    else yield* rowsOf(part, label, listItems);
  }
  const rest = isList ? whole.length - parts.length : 0;
  if (rest > 0) yield field(path || '…', aside(`and ${counted(rest, 'more item')}`));
}

/** Single values come first and lists last, so that a recipient or a total does not lie behind pages of items. */
function rank(part: Json): number {
  return !hasParts(part) ? 0 : Array.isArray(part) ? 2 : 1;
}

function fitsOneRow(item: Json): boolean {
  const parts = isObject(item) ? partsOf(item) : undefined;
  return parts !== undefined && parts.length <= INLINE_FIELDS && !parts.some(([, part]) => hasParts(part));
}

function partsOf(whole: Json): Field[] {
  if (Array.isArray(whole)) return whole.map((item, at) => [`${at + 1}`, item]);
  return isObject(whole) ? Object.entries(whole).filter((part): part is [string, Json] => part[1] !== undefined) : [];
}

function hasParts(recorded: Json): boolean {
  return Array.isArray(recorded) ? recorded.length > 0 : isObject(recorded) && Object.keys(recorded).length > 0;
}

function field(label: string, content: Markup | readonly Markup[]): Markup {
  return html`<tr class="field"><th scope="row">${shortened(label, NAME_CHARS, words)}</th><td>${content}</td></tr>`;
}

function inline([name, part]: Field): Markup {
  return html`<span class="part"><span>${shortened(name, NAME_CHARS, words)}</span> ${plain(part, FIELD_CHARS)}</span> `;
}

function plain(recorded: Json, chars: number): Markup {
  if (recorded === null) return aside('no value');
  return typeof recorded === 'object' || recorded === '' ? aside('empty') : shortened(String(recorded), chars, lines);
}

/** It keeps both ends, since a letter's total and signature come last. */
function shortened(text: string, chars: number, spell: (text: string) => string): Markup {
  if (text.length <= chars) return html`${spell(text)}`;
  const [start, end] = [text.slice(0, (chars * 2) / 3), text.slice(-chars / 3)];
  const gap = aside(`… ${counted(text.length - chars, 'character')} left out …`);
  return html`${spell(start.toWellFormed())} ${gap} ${spell(end.toWellFormed())}`;
}

/** The report's own words, set apart from the record's. */
function aside(text: string): Markup {
  return html`<i>${text}</i>`;
}
