import { useQuery } from '@tanstack/react-query';
import { ShieldAlert, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { call, question, useAct } from '../../api.js';
import { useMay } from '../../identity.js';
import type { Output } from '../../routes.js';
import { Badge, Glyph, Notice } from '../../ui/parts.js';
import { Press } from '../../ui/press.js';
import { Empty, Failure } from '../../ui/states.js';
import { inWords, Name, Text } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';

export type Finding = Output<'listFindings'>['findings'][number];

const RESPONSES = { notify: undefined, suspend: 'agent suspended', halt: 'run halted' };

export function findingPath({ id, run }: Finding): string {
  return run ? `/runs/${run}?finding=${id}` : `/findings/${id}`;
}

export function FindingList(props: {
  readonly findings: readonly Finding[];
  /** Those that have left a list of open findings, so that somebody must have acknowledged them. */
  readonly gone?: ReadonlySet<string>;
  readonly none?: string;
  /** One line each, with nothing to press. */
  readonly brief?: boolean;
}): ReactNode {
  const { findings, gone, brief, none = 'A finding appears here as soon as a detector makes one.' } = props;
  if (findings.length === 0) {
    return (
      <Empty icon={ShieldCheck} title="No findings">
        {none}
      </Empty>
    );
  }
  return (
    <ul className={brief ? 'list' : 'list findings'}>
      {findings.map((finding) => (
        <Row key={finding.id} finding={finding} isGone={gone?.has(finding.id)} brief={brief} />
      ))}
    </ul>
  );
}

function Row(props: { readonly finding: Finding; readonly isGone?: boolean; readonly brief?: boolean }): ReactNode {
  const { finding, isGone = false, brief } = props;
  const may = useMay('acknowledgeFinding');
  const acknowledge = useAct(() => call('acknowledgeFinding', { finding: finding.id }));
  const latest = useQuery({
    ...question('getFinding', { finding: finding.id }),
    enabled: ({ state }) => isGone && !acknowledge.data && !state.data?.acknowledged,
  });
  const acknowledged = finding.acknowledged ?? acknowledge.data?.acknowledged ?? latest.data?.acknowledged;
  return (
    <li>
      <Glyph icon={ShieldAlert} tone={acknowledged ? 'plain' : finding.response === 'notify' ? 'warn' : 'bad'} />
      <div className="grow">
        <div className="row">
          <Link className="cover" to={findingPath(finding)}>
            <Text>{inWords(finding.kind)}</Text>
          </Link>
          {RESPONSES[finding.response] && <Badge tone="bad">{RESPONSES[finding.response]}</Badge>}
          <span className="muted small">
            <Ago>{finding.time}</Ago>
          </span>
        </div>
        <p className={brief ? 'clip muted small' : 'wrap muted small'}>
          <Text>{finding.message}</Text>
        </p>
        {!acknowledged && <Failure error={acknowledge.error} />}
      </div>
      {!brief && (
        <div className="slot">
          {acknowledged && (
            <Badge>
              Seen by <Name>{acknowledged.person}</Name>
            </Badge>
          )}
          {!acknowledged && may && (
            <Press disabled={acknowledge.isPending} onClick={() => acknowledge.mutate()}>
              Acknowledge
            </Press>
          )}
        </div>
      )}
    </li>
  );
}

export function FindingNotice({ kind, message, response }: Finding): ReactNode {
  return (
    <Notice tone={response === 'notify' ? 'warn' : 'bad'}>
      <span className="strong">
        <Text>{inWords(kind)}</Text>.
      </span>{' '}
      <Text>{message}</Text>
    </Notice>
  );
}
