import { createContext, type ReactNode, useContext, useState } from 'react';
import { call, useAct, useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import type { Input, Output } from '../../routes.js';
import { Dialog } from '../../ui/dialog.js';
import { Facts, Notice } from '../../ui/parts.js';
import { Failure, Loaded } from '../../ui/states.js';
import { counted, Text } from '../../ui/text.js';
import { Exposure, StepLinks } from './exposure.js';

export interface Target {
  /** As an order names it. It is empty for the whole tenant. */
  readonly subject: Input<'previewOrder'>;
  readonly words: string;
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
} as const;

interface Order {
  readonly verb: keyof typeof VERBS;
  readonly target: Target;
}

const Opening = createContext<(order: Order) => void>(() => {});

/** Holds the dialog above the views, since an order takes away the button that opened it. */
export function Orders({ children }: { readonly children: ReactNode }): ReactNode {
  const [order, setOrder] = useState<Order>();
  return (
    <Opening value={setOrder}>
      {children}
      {order && <OrderDialog {...order} onClose={() => setOrder(undefined)} />}
    </Opening>
  );
}

export function OrderButton({ verb, target, quiet }: Order & { readonly quiet?: boolean }): ReactNode {
  const open = useContext(Opening);
  const name = `${VERBS[verb].label} ${target.words}`;
  const look = verb === 'stop' ? 'button danger' : quiet ? 'button quiet' : 'button';
  return (
    useMay(VERBS[verb].operation) && (
      <button type="button" className={look} aria-label={name} onClick={() => open({ verb, target })}>
        {target === EVERYTHING ? name : VERBS[verb].label}
      </button>
    )
  );
}

function OrderDialog({
  verb,
  target: { subject, words },
  onClose,
}: Order & { readonly onClose: () => void }): ReactNode {
  const { operation, label, done, effect } = VERBS[verb];
  const give = useAct((form: FormData) =>
    call(operation, {
      ...(Object.keys(subject).length > 0 ? subject : { all: true }),
      reason: String(form.get('reason')).trim() || undefined,
      quarantine: form.has('quarantine') || undefined,
    }),
  );
  const preview = useOperation('previewOrder', subject, { isCostly: true, enabled: !give.data });
  const facts = preview.data?.facts.total ?? 0;
  if (give.data) {
    return (
      <Dialog title={<Text>{`${done} ${words}`}</Text>} onClose={onClose}>
        <div className="body stack">
          <Notice tone="good">The order is in the ledger. {effect}</Notice>
          {give.data.dispatched.length > 0 && (
            <Facts
              of={{ 'Already running': <StepLinks items={give.data.dispatched} total={give.data.dispatched.length} /> }}
            />
          )}
          {subject.grant && verb !== 'resume' && <Exposure id={subject.grant} />}
        </div>
        <footer className="row end">
          {/* biome-ignore lint/a11y/noAutofocus: the button that had the focus has just gone */}
          <button type="button" className="button" autoFocus onClick={onClose}>
            Close
          </button>
        </footer>
      </Dialog>
    );
  }
  return (
    <Dialog title={<Text>{`${label} ${words}?`}</Text>} onClose={onClose}>
      <div className="body stack">
        <p>{effect}</p>
        <div className="section">
          <h3>What it will affect</h3>
          <Loaded query={preview}>{(affected) => <Affected {...affected} />}</Loaded>
        </div>
      </div>
      <footer>
        <form className="stack" action={(form) => give.mutate(form)}>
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
            <button type="button" className="button" onClick={onClose}>
              Cancel
            </button>
            {/* A slow preview must not stand between a person and a stop. */}
            <button
              type="submit"
              className={verb === 'resume' ? 'button primary' : 'button danger'}
              disabled={give.isPending}
            >
              {label}
            </button>
          </div>
        </form>
      </footer>
    </Dialog>
  );
}

function Affected({ grants, waiting, dispatched }: Output<'previewOrder'>): ReactNode {
  const agents = [...new Set(grants.items.map(({ agent }) => agent))].join(', ');
  return (
    <Facts
      of={{
        Grants: grants.total > 0 ? <Text>{`${grants.total}, held by ${agents}`}</Text> : 'None that is unexpired',
        'Waiting calls': <StepLinks {...waiting} />,
        'Already running': (
          <>
            <StepLinks {...dispatched} />
            {dispatched.total > 0 && <span className="muted">No order can call these back.</span>}
          </>
        ),
      }}
    />
  );
}
