import type { ReactNode } from 'react';
import { isObject } from '../../src/model/json.js';
import { shortAgent } from '../../src/steps/shown.js';

export { shortAgent };

/** Controls, and the characters that hide, reorder or only look like a space. Line breaks and tabs show as themselves. */
const INVISIBLE = /((?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/** Recorded text. Whatever could not be seen in it is spelled out, so that it reads as what it is. */
export function Text({ children }: { readonly children: string }): ReactNode {
  return children.split(INVISIBLE).map((part, at) =>
    at % 2 === 0 ? (
      part
    ) : (
      <span key={at} className="invisible" title="An invisible character">
        U+{part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}
      </span>
    ),
  );
}

export function hasInvisible(text: string): boolean {
  return INVISIBLE.test(text);
}

/** A name, which the record may lack. */
export function Name({ children }: { readonly children: string | null | undefined }): ReactNode {
  return children == null ? <span className="muted">unknown</span> : <Text>{children}</Text>;
}

export function Agent({ children }: { readonly children: string | null | undefined }): ReactNode {
  return (
    <span title={children ?? undefined}>
      <Name>{children && shortAgent(children)}</Name>
    </span>
  );
}

/** A code such as `stale-write`, as a heading. */
export function inWords(code: string): string {
  return code.replace(/^./, (first) => first.toUpperCase()).replaceAll('-', ' ');
}

export function oneLine(value: unknown, length = 200): string {
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  return (
    text
      .slice(0, length)
      .replaceAll(/[\n\r\t]+/g, ' ')
      .toWellFormed() + (text.length > length ? '…' : '')
  );
}

/** A request in one line. Of a record, the members that are text or numbers, and the names of the rest. */
export function headline(request: unknown, length?: number): string {
  if (!isObject(request)) return oneLine(request ?? '', length);
  const members = Object.entries(request).map(([name, value]) =>
    typeof value === 'object' ? name : `${name}: ${value}`,
  );
  return oneLine(members.join(' · '), length);
}

export function figure(count: number): string {
  return count.toLocaleString('en-US');
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${figure(count)} ${count === 1 ? noun : plural}`;
}

export function percent(share: number): string {
  return `${(share * 100).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
}
