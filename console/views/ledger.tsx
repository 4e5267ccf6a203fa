import { KeyRound, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { call, fileAt, useAct, useOperation } from '../api.js';
import { useMay } from '../identity.js';
import { Download } from '../ui/download.js';
import { Card, Facts, Notice, Page, Table } from '../ui/parts.js';
import { Failure, Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Ago, Time } from '../ui/time.js';
import { Verdict } from './verdict.js';
import { VerifyBundle } from './verify-bundle.js';
import { Witnesses } from './witnesses.js';

export function Ledger(): ReactNode {
  const query = useOperation('listCheckpoints', {});
  const verify = useAct(() => call('verifyLedger', {}));
  const actions = useMay('exportBundle') && (
    <>
      <Download name="custody-bundle-without-content.zip" content={fileAt('exportBundle', { payloads: false })}>
        Export without content
      </Download>
      <Download name="custody-bundle.zip" content={fileAt('exportBundle', {})}>
        Export bundle
      </Download>
    </>
  );
  return (
    <Page
      title="Ledger"
      about="A checkpoint that you keep elsewhere proves that nothing before it has changed."
      actions={actions}
    >
      <div className="columns">
        <div className="stack">
          <Card title="This ledger">
            <Loaded query={query}>
              {({ origin, size, verified, witnesses, signingStopped }) => (
                <div className="body stack">
                  <Facts
                    of={{
                      Origin: <code>{origin}</code>,
                      Entries: size.toLocaleString('en-US'),
                      'Last verified': verified ? <Ago>{verified.time}</Ago> : 'Not since this server started',
                      Witnesses: witnesses.length === 0 && 'None is configured',
                    }}
                  />
                  {signingStopped && (
                    <Notice tone="bad">
                      Admission and signing have stopped until the ledger is mended. Run <code>custody verify</code>.{' '}
                      <Text>{signingStopped}</Text>
                    </Notice>
                  )}
                  {verified && <Verdict result={verified.result} />}
                  <Failure error={verify.error} />
                </div>
              )}
            </Loaded>
            <footer className="row">
              <button type="button" className="button" disabled={verify.isPending} onClick={() => verify.mutate()}>
                <ShieldCheck />
                {verify.isPending ? 'Verifying…' : 'Verify now'}
              </button>
              <Download
                name="kept.checkpoint"
                content={async () => new Blob([(await call('getCheckpoint', {})).checkpoint])}
              >
                Checkpoint
              </Download>
              <Download
                name="ledger.key"
                icon={KeyRound}
                content={async () => new Blob([`${(await call('getKey', {})).key}\n`])}
              >
                Public key
              </Download>
            </footer>
          </Card>
          {query.data?.witnesses[0] && <Witnesses witnesses={query.data.witnesses} />}
          <Card title="Latest checkpoints">
            <Loaded query={query}>
              {({ checkpoints }) => (
                <Table label="Checkpoints" columns={['Entries', 'Root', 'Last entry']}>
                  {checkpoints.map(({ size, root, time }) => (
                    <tr key={size}>
                      <th scope="row">{size.toLocaleString('en-US')}</th>
                      <td className="fill">
                        <code className="clip">{root}</code>
                      </td>
                      <td className="muted">
                        <Time>{time}</Time>
                      </td>
                    </tr>
                  ))}
                </Table>
              )}
            </Loaded>
          </Card>
        </div>
        <VerifyBundle />
      </div>
    </Page>
  );
}
