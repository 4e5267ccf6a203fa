export const FIELDS = [
  'date',
  'amount',
  'debit',
  'credit',
  'in',
  'out',
  'reference',
  'description',
  'currency',
] as const;

export type Field = (typeof FIELDS)[number];

/** What a file cannot always say of itself. Each is worked out from the file where that leaves no doubt. */
export interface Format {
  readonly encoding?: string;
  readonly dates?: 'dmy' | 'mdy' | 'ymd';
  readonly decimal?: 'point' | 'comma';
  /** The heading of each field's column. */
  readonly columns?: Readonly<Partial<Record<Field, string>>>;
}

export interface Cell {
  readonly line: number;
  readonly text: string;
}

/** The file cannot be read as it is. `option` names the setting that settles it, as in `dates dmy`. */
export class FileError extends Error {
  readonly options: readonly string[];

  constructor(message: string, ...options: string[]) {
    super(message);
    this.options = options;
  }
}

export function quoted({ line, text }: Cell): string {
  return `line ${line} has ${JSON.stringify(text)}`;
}
