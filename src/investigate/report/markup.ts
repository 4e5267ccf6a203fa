import { html } from 'hono/html';
import type { HtmlEscapedString } from 'hono/utils/html';
import { visible } from '../../model/visible.js';

/** Only this file and the `html` tag make it, and both escape whatever else is put into it. */
export type Markup = HtmlEscapedString | Promise<HtmlEscapedString>;

type CellContent = Markup | string | number | undefined | readonly CellContent[];

/** Recorded text on one line. */
export function words(text: string | null | undefined): string {
  return text == null ? 'unknown' : visible(text);
}

export function moment(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`;
}

/** An entry's id, under what it identifies. */
export function reference(id: string): Markup {
  return html`<small><code>${id}</code></small>`;
}

export function lines(text: string): string {
  return text.split(/\r?\n/).map(visible).join('\n');
}

/** Labels and their values. One with no value is left out. */
export function facts(of: Readonly<Record<string, CellContent>>): Markup {
  const given = Object.entries(of).filter(([, content]) => content !== undefined && content !== '');
  return html`<dl>${given.map(([label, content]) => html`<dt>${label}</dt><dd>${content}</dd>`)}</dl>`;
}

export function headings(...columns: readonly string[]): Markup {
  return html`<thead><tr>${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead>`;
}

export function row(...cells: readonly CellContent[]): Markup {
  return html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
}

/** A row with its content beneath, across the page. */
export function rowWith(content: Markup | undefined, ...cells: readonly CellContent[]): Markup {
  if (!content) return row(...cells);
  return html`<tr class="above">${cells.map((cell) => html`<td>${cell}</td>`)}</tr><tr class="beneath"><td></td><td colspan="${cells.length - 1}">${content}</td></tr>`;
}

export function table(columns: readonly string[], rows: readonly Markup[], otherwise: string): Markup {
  return rows.length === 0
    ? html`<p class="none">${otherwise}</p>`
    : html`<table>${headings(...columns)}<tbody>${rows}</tbody></table>`;
}
