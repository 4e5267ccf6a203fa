import { type ReactNode, useState } from 'react';
import { shown } from '../../../src/steps/shown.js';
import type { Step } from '../../../src/steps/step.js';
import { call, useAct } from '../../api.js';
import { useMay } from '../../identity.js';
import { Dialog } from '../../ui/dialog.js';
import { Notice } from '../../ui/parts.js';
import { Failure } from '../../ui/states.js';
import { Text } from '../../ui/text.js';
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
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  const settle = useAct((form: FormData) =>
    call('settleAction', {
      action: step.id,
      status: form.get('status') as 'ok' | 'error',
      reason: String(form.get('reason')).trim() || undefined,
    }).then(close),
  );
  if (!useMay('settleAction') || !step.admitted) return null;
  return (
    <>
      <button type="button" className="button" onClick={() => setOpen(true)}>
        Settle
      </button>
      {isOpen && (
        <Dialog title={<Text>{`What became of this call to ${step.tool}?`}</Text>} onClose={close}>
          <form className="body stack" action={(form) => settle.mutate(form)}>
            <Value label="Arguments" value={shown(step, 'arguments')} />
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
            <Failure error={settle.error} />
            <div className="row end">
              <button type="button" className="button" onClick={close}>
                Cancel
              </button>
              <button type="submit" className="button primary" disabled={settle.isPending}>
                Record it
              </button>
            </div>
          </form>
        </Dialog>
      )}
    </>
  );
}
