// Prometheus's text format, version 0.0.4.

export type Labels = Readonly<Record<string, string>>;

export interface Sample {
  readonly labels?: Labels;
  readonly value: number;
  /** For the parts of a histogram. */
  readonly suffix?: '_bucket' | '_sum' | '_count';
}

export interface Family {
  /** Without `custody_`. A counter's ends in `_total`. */
  readonly name: string;
  readonly type: 'counter' | 'gauge' | 'histogram';
  readonly help: string;
  readonly samples: readonly Sample[];
}

export const counter = familyOf('counter');
export const gauge = familyOf('gauge');

function familyOf(type: Family['type']): (name: string, help: string, samples: number | readonly Sample[]) => Family {
  return (name, help, samples) => ({
    ...{ name, type, help },
    samples: typeof samples === 'number' ? [{ value: samples }] : samples,
  });
}

export function exposition(families: readonly Family[]): string {
  const lines = families.flatMap(({ name, type, help, samples }) => [
    `# HELP custody_${name} ${help}`,
    `# TYPE custody_${name} ${type}`,
    ...samples.map(({ labels = {}, value, suffix = '' }) => `custody_${name}${suffix}${labelText(labels)} ${value}`),
  ]);
  return `${lines.join('\n')}\n`;
}

function labelText(labels: Labels): string {
  const pairs = Object.entries(labels).map(
    ([name, value]) => `${name}="${value.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`,
  );
  return pairs.length > 0 ? `{${pairs.join(',')}}` : '';
}
