// How other people's text is written into a contract, so that it stays text.
import { shortened } from '../model/shortened.js';

const COMMENT_CHARS = 110;

/** Bare where no YAML reader could take it for anything but text. Otherwise quoted, with invisible characters escaped. */
export function scalar(text: string): string {
  if (/^[a-z_][\w.-]*$/i.test(text) && !/^(true|false|null|yes|no|on|off)$/i.test(text)) return text;
  const escaped = (char: string): string => `\\U${char.codePointAt(0)?.toString(16).padStart(8, '0')}`;
  return JSON.stringify(text).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, escaped);
}

/** One line, with nothing that could end the comment or disguise what follows it. */
export function commentText(text: string): string {
  const line = text.replace(/[\p{C}\s]+/gu, ' ').trim();
  return shortened(line, COMMENT_CHARS);
}
