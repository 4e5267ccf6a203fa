import type { ReactNode } from 'react';
import { call, useAct, useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import type { Input, Output } from '../../routes.js';
import { Dialog, Done, useDialog } from '../../ui/dialog.js';
import { Form, filledIn } from '../../ui/form.js';
import { Facts, Notice } from '../../ui/parts.js';
import { Press } from '../../ui/press.js';
import { Failure, Loaded } from '../../ui/states.js';
import { counted, figure, Text } from '../../ui/text.js';
import { Exposure, StepLinks } from './exposure.js';

export interface Target {
  /** As an order names it. It is empty for the whole tenant. */
  readonly subject: Input<'previewOrder'>;
  readonly words: string;
  /** What tells it from others that the same words fit. */
  readonly which?: string;
}

export const EVERYTHING: Target = { subject: {}, words: 'everything' };

const VERBS = {
  suspend: {
    operation: 'suspend',
    label: 'Suspend',
    done: 'Suspended',
    effect: 'No call is admitted until a person resumes it.',
  },
  stop: {
    operation: 'suspend',
    label: 'Stop',
    done: 'Stopped',
    effect: 'No agent has a call admitted until a person resumes.',
  },
  revoke: {
    operation: 'revoke',
    label: 'Revoke',
    done: 'Revoked',
    effect: 'No call is admitted again. This cannot be undone.',
  },
  resume: {
    operation: 'resume',
    label: 'Resume',
    done: 'Resumed',
    effect: 'Calls are judged again, unless another order bars them.',
  },
  allow: {
    operation: 'resume',
    label: 'Allow',
    done: 'Allowed',
    effect: 'The agent can be given new grants. Those that were revoked stay void.',
  },
} as const;

interface Order {
  readonly verb: keyof typeof VERBS;
  readonly target: Target;
}

export function OrderButton({ verb, target, quiet }: Order & { readonly quiet?: boolean }): ReactNode {
  const show = useDialog();
  const name = `${VERBS[verb].label} ${target.words}`;
  const look = verb === 'stop' ? 'button danger' : quiet ? 'button quiet' : 'button';
  return (
    useMay(VERBS[verb].operation) && (
      <Press
        className={look}
        aria-label={name}
        onClick={() => show(<OrderDialog verb={verb} target={target} onClose={() => show(null)} />)}
      >
        {target === EVERYTHING ? name : VERBS[verb].label}
      </Press>
    )
  );
}

function OrderDialog({
  verb,
  target: { subject, words, which },
  onClose,
}: Order & { readonly onClose: () => void }): ReactNode {
  const { operation, label, done, effect } = VERBS[verb];
  const give = useAct(({ reason, quarantine }: Record<string, string>) =>
    call(operation, {
      ...(Object.keys(subject).length > 0 ? subject : { all: true }),
      reason,
      quarantine: quarantine ? true : undefined,
    }),
  );
  const preview = useOperation('previewOrder', subject, { enabled: !give.data, isForgotten: true });
  const facts = preview.data?.facts.total ?? 0;
  if (give.data) {
    const { earlier, dispatched, quarantined } = give.data;
    return (
      <Done
        title={<Text>{earlier ? `Already ${done.toLowerCase()}: ${words}` : `${done} ${words}`}</Text>}
        onClose={onClose}
      >
        <Notice tone={earlier ? 'plain' : 'good'}>
          {earlier ? 'The same order was in force already, so no new one was recorded.' : 'The order is in the ledger.'}{' '}
          {effect}
        </Notice>
        <Facts
          of={{
            Withdrawn: quarantined && counted(quarantined.length, 'fact'),
            'Already started': dispatched.length > 0 && <StepLinks items={dispatched} total={dispatched.length} />,
          }}
        />
        {subject.grant && verb !== 'resume' && <Exposure id={subject.grant} />}
      </Done>
    );
  }
  return (
    <Dialog title={<Text>{`${label} ${words}?`}</Text>} onClose={onClose} isBusy={give.isPending}>
      <div className="body stack">
        {which && (
          <p className="muted wrap">
            <Text>{which}</Text>
          </p>
        )}
        <p>{effect}</p>
        {/* Its height is fixed, so that the buttons stay still while it changes. */}
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus */}
        <section className="section preview" aria-label="What it will affect" tabIndex={0}>
          <h3>What it will affect</h3>
          <Loaded query={preview}>{(affected) => <Affected {...affected} />}</Loaded>
        </section>
      </div>
      <footer>
        <Form className="stack" onSubmit={(form) => give.mutate(filledIn(form))}>
          {verb === 'revoke' && facts > 0 && (
            <label className="row">
              <input type="checkbox" name="quarantine" />
              Also withdraw the {counted(facts, 'fact')} that it remembered
            </label>
          )}
          <label className="field">
            Reason (optional)
            <input name="reason" autoComplete="off" />
          </label>
          <Failure error={give.error} />
          <div className="row end">
            <Press disabled={give.isPending} onClick={onClose}>
              Cancel
            </Press>
            {/* A slow preview must not stand between a person and a stop. */}
            <Press
              type="submit"
              className={operation === 'resume' ? 'button primary' : 'button danger'}
              disabled={give.isPending}
            >
              {label}
            </Press>
          </div>
        </Form>
      </footer>
    </Dialog>
  );
}

function Affected({ grants, waiting, dispatched }: Output<'previewOrder'>): ReactNode {
  const agents = [...new Set(grants.items.map(({ agent }) => agent))].join(', ');
  return (
    <Facts
      of={{
        Grants:
          grants.total > 0 ? (
            <Text>{`${grants.total}, held by ${agents}${grants.total > grants.items.length ? ' and perhaps others' : ''}`}</Text>
          ) : (
            'None that can still act'
          ),
        Calls: `${figure(waiting.total)} waiting, and ${figure(dispatched.total)} started with no known outcome`,
        'Waiting calls': waiting.total > 0 && <StepLinks {...waiting} />,
        'Already started': dispatched.total > 0 && (
          <>
            <StepLinks {...dispatched} />
            <span className="muted">No order can call these back.</span>
          </>
        ),
      }}
    />
  );
}
