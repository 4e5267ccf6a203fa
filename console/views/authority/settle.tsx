import type { ReactNode } from 'react';
import { shown } from '../../../src/steps/shown.js';
import type { Step } from '../../../src/steps/step.js';
import { call, useAct, useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import { Dialog, Done, useDialog } from '../../ui/dialog.js';
import { Form, filledIn } from '../../ui/form.js';
import { Notice } from '../../ui/parts.js';
import { Press } from '../../ui/press.js';
import { Failure } from '../../ui/states.js';
import { Name, Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { Value } from '../../ui/value.js';

export function Unsettled({ step }: { readonly step: Step }): ReactNode {
  return (
    <Notice tone="warn">
      <div className="row">
        <p className="grow">Nobody knows whether this took effect.</p>
        <SettleButton step={step} />
      </div>
    </Notice>
  );
}

export function SettleButton({ step }: { readonly step: Step }): ReactNode {
  const show = useDialog();
  if (!useMay('settleAction') || !step.admitted) return null;
  return <Press onClick={() => show(<SettleDialog step={step} onClose={() => show(null)} />)}>Settle</Press>;
}

function SettleDialog({ step, onClose }: { readonly step: Step; readonly onClose: () => void }): ReactNode {
  const settle = useAct(({ status, reason }: Record<string, string>) =>
    call('settleAction', { action: step.id, status: status as 'ok' | 'error', reason }),
  );
  const bar = useOperation(
    'previewSettlement',
    { id: step.id },
    { enabled: settle.isIdle || settle.isError, isForgotten: true },
  ).data?.bar;
  if (settle.data) {
    return (
      <Done title={<Text>{`Settled this call to ${step.tool}`}</Text>} onClose={onClose}>
        <Notice tone="good">
          The ledger now says that it {settle.variables.status === 'ok' ? 'took effect' : 'did not take effect'}.
        </Notice>
      </Done>
    );
  }
  return (
    <Dialog
      title={<Text>{`What became of this call to ${step.tool}?`}</Text>}
      onClose={onClose}
      isBusy={settle.isPending}
    >
      <Form className="body stack" onSubmit={(form) => settle.mutate(filledIn(form))}>
        <p className="muted">
          By <Name>{step.agent}</Name>, for <Name>{step.person}</Name> · <Time>{step.time}</Time>
        </p>
        <Value label="Arguments" value={shown(step, 'arguments')} />
        <fieldset className="stack" disabled={bar !== undefined}>
          <label className="row">
            <input type="radio" name="status" value="ok" required />
            It took effect
          </label>
          <label className="row">
            <input type="radio" name="status" value="error" />
            It did not
          </label>
          <label className="field">
            How you know (optional)
            <input name="reason" autoComplete="off" />
          </label>
        </fieldset>
        {settle.error?.message !== bar && <Failure error={settle.error} />}
        {bar && (
          <Notice tone="warn">
            <Text>{bar}</Text>
          </Notice>
        )}
        <div className="row end">
          <Press disabled={settle.isPending} onClick={onClose}>
            Cancel
          </Press>
          {!bar && (
            <Press type="submit" className="button primary" disabled={settle.isPending}>
              Record it
            </Press>
          )}
        </div>
      </Form>
    </Dialog>
  );
}
