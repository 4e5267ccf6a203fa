import { useQueryClient } from '@tanstack/react-query';
import { Flag } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { Json } from '../../../src/model/json.js';
import { spellDispute } from '../../../src/steps/shown.js';
import type { Step } from '../../../src/steps/step.js';
import { call, useAct, useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import type { Output } from '../../routes.js';
import { Dialog, Done, useDialog } from '../../ui/dialog.js';
import { Form } from '../../ui/form.js';
import { Notice } from '../../ui/parts.js';
import { Press } from '../../ui/press.js';
import { Failure, Loaded } from '../../ui/states.js';
import { wordsFor } from '../../ui/step.js';
import { figure, oneLine, Text } from '../../ui/text.js';
import { Value } from '../../ui/value.js';

type Field = Output<'listDisputable'>['fields'][number];

/** What a step says or sends. A call's result is its tool's word, and no agent's. */
function ownValueOf(step: Step): Json | undefined {
  if (step.kind === 'action') return step.arguments ?? undefined;
  if (step.kind === 'reply' || step.kind === 'handoff') return step.content;
  return step.kind === 'decision' ? step.chosen : step.kind === 'delegation' ? step.output : undefined;
}

/** The disputes that stand against a step, and the way to add one. */
export function Disputes({ step }: { readonly step: Step }): ReactNode {
  const show = useDialog();
  const may = useMay('disputeField') && step.run !== null && ownValueOf(step) !== undefined;
  return (
    <>
      {step.disputes?.map((dispute) => (
        <Notice key={dispute.id} tone="warn">
          <span className="strong">Disputed:</span> <Text>{spellDispute(dispute)}</Text> <ToBlame step={step} />
        </Notice>
      ))}
      {may && (
        <div className="row">
          <Press onClick={() => show(<DisputeDialog step={step} onClose={() => show(null)} />)}>
            <Flag />
            Dispute a value
          </Press>
        </div>
      )}
    </>
  );
}

function ToBlame({ step, onClick }: { readonly step: Step; readonly onClick?: () => void }): ReactNode {
  return (
    <Link to={`/runs/${step.run}/blame?step=${step.id}`} onClick={onClick}>
      See who introduced it
    </Link>
  );
}

/** The right value has the type of the wrong one, so that a replay can give it. */
function rightValue(typed: string, wrong: Json): Json | undefined {
  const text = typed.trim();
  if (text === '') return undefined;
  if (typeof wrong === 'string') return text;
  if (typeof wrong === 'number') {
    if (/^-?\d+(\.\d+)?$/.test(text)) return Number(text);
    throw new Error('Write the number in digits, with a point for decimals and no other mark, such as 1440.50.');
  }
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('Write the value as JSON, such as true, 12 or "text".');
  }
}

function DisputeDialog({ step, onClose }: { readonly step: Step; readonly onClose: () => void }): ReactNode {
  const client = useQueryClient();
  const query = useOperation('listDisputable', { id: step.id }, { isCostly: true });
  const [picked, pick] = useState('');
  const fields = query.data?.fields ?? [];
  const chosen = fields.length === 1 ? fields[0] : fields.find(({ field }) => field === picked);
  const dispute = useAct(async ({ wrong, form }: { wrong: Field; form: FormData }) => {
    const value = rightValue(String(form.get('value')), wrong.value);
    const reason = String(form.get('reason')).trim() || undefined;
    // An answer from before the dispute would pass for the answer to it.
    const forget = (): Promise<void> => client.resetQueries({ queryKey: ['getBlame'] });
    const { field } = await call('disputeField', { step: step.id, field: wrong.field, value, reason }).finally(forget);
    return spellDispute({ field, value, person: null });
  });
  const name = wordsFor(step).join(', ');
  if (dispute.data) {
    return (
      <Done title={<Text>{`Disputed: ${name}`}</Text>} onClose={onClose}>
        <Notice tone="good">
          The ledger now says that <Text>{dispute.data}</Text>. <ToBlame step={step} onClick={onClose} />
        </Notice>
      </Done>
    );
  }
  return (
    <Dialog title={<Text>{`Dispute a value: ${name}`}</Text>} onClose={onClose} isBusy={dispute.isPending}>
      <Form className="body stack" onSubmit={(form) => chosen && dispute.mutate({ wrong: chosen, form })}>
        <Loaded query={query}>{(all) => <FieldPicker {...all} chosen={chosen} onPick={pick} />}</Loaded>
        <label className="field">
          The right value (optional, but without it blame cannot test its answer)
          <input name="value" autoComplete="off" />
        </label>
        <label className="field">
          How you know (optional)
          <input name="reason" autoComplete="off" />
        </label>
        <p className="muted small">A dispute stays in the ledger. It stops no call, and undoes none.</p>
        <Failure error={dispute.error} />
        <div className="row end">
          <Press disabled={dispute.isPending} onClick={onClose}>
            Cancel
          </Press>
          <Press type="submit" className="button primary" disabled={dispute.isPending || !chosen}>
            Record the dispute
          </Press>
        </div>
      </Form>
    </Dialog>
  );
}

function FieldPicker(
  props: Output<'listDisputable'> & { readonly chosen?: Field; readonly onPick: (field: string) => void },
): ReactNode {
  const { total, fields, chosen, onPick } = props;
  return (
    <>
      <label className="field">
        The wrong value
        <select value={chosen?.field ?? ''} onChange={({ target }) => onPick(target.value)}>
          {!chosen && <option value="">Choose one</option>}
          {fields.map(({ field, value }) => (
            <option key={field} value={field}>
              {field === '.' ? '' : `${field}: `}
              {oneLine(value, 60)}
            </option>
          ))}
        </select>
      </label>
      {total > fields.length && (
        <p className="muted small">
          These are the first {figure(fields.length)} of {figure(total)}. For another, use <code>custody dispute</code>.
        </p>
      )}
      {chosen && <Value label="The wrong value" value={chosen.value} />}
    </>
  );
}
