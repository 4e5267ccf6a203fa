import type { ReactNode } from 'react';
import type { WitnessStatus } from '../../src/witness/panel.js';
import { Card, Notice, Table } from '../ui/parts.js';
import { Text } from '../ui/text.js';
import { Ago } from '../ui/time.js';

export function Witnesses({ witnesses }: { readonly witnesses: readonly WitnessStatus[] }): ReactNode {
  const failing = witnesses.flatMap(({ name, failure }) => (failure ? [{ name, ...failure }] : []));
  return (
    <Card title="Witnesses">
      <Table label="Cosignatures" columns={['Witness', 'Entries', 'Cosigned']}>
        {witnesses.map(({ name, size, time }) => (
          <tr key={name}>
            <th scope="row" className="fill">
              <Text>{name}</Text>
            </th>
            <td>{size?.toLocaleString('en-US') ?? '–'}</td>
            <td className="muted">{time ? <Ago>{time}</Ago> : 'Never'}</td>
          </tr>
        ))}
      </Table>
      {failing.length > 0 && (
        <div className="body stack">
          {failing.map(({ name, refused, message }) => (
            <Notice key={name} tone={refused ? 'bad' : 'warn'}>
              <Text>{`${name} ${refused ? 'refused to' : 'did not'} cosign. ${message}`}</Text>
            </Notice>
          ))}
        </div>
      )}
    </Card>
  );
}
