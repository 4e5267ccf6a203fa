import { hash } from 'node:crypto';
import { html, raw } from 'hono/html';
import type { Ledger } from '../../ledger/ledger.js';
import { facts, type Markup, moment } from './markup.js';

const STYLE = `
@page { size: A4; margin: 18mm 16mm; @bottom-right { content: counter(page) " of " counter(pages); font: 8pt system-ui, sans-serif; color: #555; } }
* { box-sizing: border-box; }
body { max-width: 190mm; margin: 0 auto; padding: 14mm 6mm; background: #fff; color: #17171c; font: 10pt/1.45 system-ui, sans-serif; }
header { padding-bottom: 10pt; border-bottom: 1.5pt solid #17171c; }
header p { margin: 0; color: #555; font-size: 8.5pt; letter-spacing: .06em; text-transform: uppercase; }
h1 { margin: 2pt 0 0; font-size: 18pt; line-height: 1.2; overflow-wrap: anywhere; }
h2 { margin: 20pt 0 6pt; padding-bottom: 3pt; border-bottom: .5pt solid #bbb; font-size: 12pt; break-after: avoid; }
h3 { margin: 12pt 0 4pt; font-size: 10pt; break-after: avoid; }
p { margin: 6pt 0; }
dl { display: grid; grid-template-columns: 38mm minmax(0, 1fr); gap: 3pt 8pt; margin: 8pt 0; }
dt, th, small, .none { color: #555; }
dd { margin: 0; overflow-wrap: anywhere; }
table { width: 100%; border-collapse: collapse; font-size: 9pt; }
th { font-size: 8pt; font-weight: 600; text-align: left; }
th, td { padding: 4pt 10pt 4pt 0; border-bottom: .5pt solid #ddd; vertical-align: top; }
td { min-width: 24mm; overflow-wrap: anywhere; }
td:first-child { width: 45mm; }
tr { break-inside: avoid; }
.above { break-after: avoid; }
.above > td { padding-bottom: 2pt; border-bottom: 0; }
.beneath { break-inside: auto; }
.beneath > td { padding: 0 0 6pt; }
.value, .fields { border-radius: 3pt; background: #f4f4f6; font-size: 8.5pt; }
.value { padding: 3pt 6pt; white-space: pre-wrap; }
.fields { table-layout: fixed; }
.field > * { padding: 2pt 6pt; border-bottom: .5pt solid #fff; font-size: inherit; white-space: pre-wrap; overflow-wrap: anywhere; }
.field > th { width: 32%; font-weight: 400; }
.part { display: inline-block; margin-right: 8pt; }
.part > span, i { color: #555; }
.totals { width: auto; break-inside: avoid; }
.totals .sum > * { border-top: 1pt solid #17171c; color: inherit; font-weight: 600; }
.totals th { font-size: inherit; font-weight: 400; }
.totals td { text-align: right; }
small { display: block; font-size: 7.5pt; }
pre, code { margin: 0; font: 8pt/1.45 ui-monospace, "DejaVu Sans Mono", monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
small > code { font-size: 7pt; white-space: nowrap; }
dd > pre { padding: 4pt 6pt; border-radius: 3pt; background: #f4f4f6; }
mark { background: #ffe58a; color: inherit; font-weight: 600; }
strong { color: #a31a14; }
a { color: #3b35b8; }
@media print { body { max-width: none; padding: 0; print-color-adjust: exact; } }
`;

/** It runs nothing and loads nothing, wherever it is opened. */
const REPORT_POLICY = `default-src 'none'; style-src 'sha256-${hash('sha256', STYLE, 'base64')}'`;

export function opening(kind: string, title: string): Markup {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${REPORT_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title><style>${raw(STYLE)}</style></head>
<body><header><p>Custody · ${kind}</p><h1>${title}</h1></header><main>`;
}

export const CLOSING = '</main></body></html>\n';

export function proofFacts(ledger: Ledger, checkpoint: string): Markup {
  return facts({
    Ledger: html`<code>${ledger.genesis.origin}</code>`,
    'Public key': html`<code>${ledger.genesis.key}</code>`,
    'Signed checkpoint': html`<pre>${checkpoint.trimEnd()}</pre>`,
    'Report made': moment(new Date(ledger.now).toISOString()),
  });
}

export const WHAT_PROOF_SHOWS = html`<p>This page is a summary, and is not itself signed. Check the bundle with a key or
checkpoint that you received by another route: the copies above prove nothing alone. A match shows that the record has not
changed since that checkpoint. It does not show that what an agent reported, or another system logged, was true.</p>`;
