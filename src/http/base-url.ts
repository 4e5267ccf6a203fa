import { CustodyError } from '../model/errors.js';

export function baseOf(url: string): string {
  if (/^https?:\/\/[^@?#]+$/i.test(url) && URL.canParse(url)) return url.replace(/\/+$/, '');
  throw new CustodyError('invalid-input', 'The server must be a URL such as http://127.0.0.1:4318.');
}
