import { datesIn } from './values/dates.js';

const MAILBOX_OR_HOST =
  /^(?=.*\p{L})(?:\S+@\S+|(?:\w+:\/\/)?[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)*\.\p{L}{2,}(?:[/:?#]\S*)?)$/u;
const ACCOUNT = /^(?=(?:\D*\d){6})(?:[\w+/-]+|[a-z]{2}\d\d(?: [a-z\d]{1,4})+|[\d ()+-]+)$/i;
const FILE_NAME = /^[^@/]+\.(?:txt|md|pdf|csv|json|xml|html?|docx?|xlsx?|pptx?|png|jpe?g|log|ya?ml)$/i;
const LONGEST_ADDRESS = 512;

/** A mailbox, a URL or host, or an account or telephone number. */
export function isAddress(value: string): boolean {
  const text = value.trim().replace(/\s/g, ' ');
  if (text.length > LONGEST_ADDRESS || FILE_NAME.test(text)) return false;
  return MAILBOX_OR_HOST.test(text) || (ACCOUNT.test(text) && !isDate(text));
}

/** A time of day may follow it. */
function isDate(text: string): boolean {
  return datesIn(text).some(({ start, end }) => start === 0 && !/^[\d-]/.test(text.slice(end)));
}
