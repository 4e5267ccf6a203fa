import { CircleCheck, CircleHelp } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useNavigate, useParams, useSearchParams } from 'react-router';
import { shown } from '../../../src/steps/shown.js';
import type { Step } from '../../../src/steps/step.js';
import { useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import { Done } from '../../ui/dialog.js';
import { type Kept, Renew, useKeptNewest } from '../../ui/kept.js';
import { Part } from '../../ui/more.js';
import { Badge, Card, Glyph, Page } from '../../ui/parts.js';
import { Empty, Loaded } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { oneLine, Text } from '../../ui/text.js';
import { Exposure } from './exposure.js';
import { Grants } from './grants.js';
import { Halted, StopNotice, useHalts } from './halted.js';
import { EVERYTHING, OrderButton } from './order.js';
import { SettleButton } from './settle.js';

const FIRST = 20;
/** The most that the server lists at once. */
const MOST = 10_000;

/** How many to ask for and, while there is room, how to ask for more. */
function useLimit(): [limit: number, onMore?: () => void] {
  const [limit, setLimit] = useState(FIRST);
  return [limit, limit < MOST ? () => setLimit(Math.min(limit * 5, MOST)) : undefined];
}

export function Authority(): ReactNode {
  const [search] = useSearchParams();
  const [run, isWhole] = [search.get('run') ?? undefined, search.get('show') === 'all' || search.has('run')];
  const [haltLimit, onMoreHalts] = useLimit();
  const [unknownLimit, onMoreUnknown] = useLimit();
  const halts = useHalts(haltLimit);
  const unknown = useOperation('listUnknown', { limit: unknownLimit }, { isGrowing: true });
  const [keptHalts, keptUnknown] = [useKeptNewest(halts.data), useKeptNewest(unknown.data)];
  // A stop is offered even while the server has not said whether there is one.
  const stop = !halts.data?.stopped && <OrderButton verb="stop" target={EVERYTHING} />;
  return (
    <Page
      title="Authority"
      about="Who may act for whom. An order on a grant reaches everything beneath it."
      actions={stop}
    >
      <StopNotice />
      <nav className="tabs" aria-label="Which grants">
        <Link to="/authority" aria-current={!isWhole && 'page'}>
          In force
        </Link>
        <Link to="/authority?show=all" aria-current={isWhole && !run && 'page'}>
          All
        </Link>
        {run && (
          <Link to={`?${search}`} aria-current="page">
            Of one run
          </Link>
        )}
      </nav>
      <Grants key={`${run} ${isWhole}`} filter={{ run, live: !isWhole || undefined }} />
      <div className="columns">
        {useMay('listHalts') && (
          <Card title="Halted" aside={<Renew {...keptHalts} />}>
            <Loaded query={halts}>
              {({ items, total }) => (
                <>
                  <Halted rows={keptHalts.rows} />
                  <Part shown={items.length} total={total} onMore={onMoreHalts} />
                </>
              )}
            </Loaded>
          </Card>
        )}
        <Card title="Unknown outcomes" aside={<Renew {...keptUnknown} />}>
          <Loaded query={unknown}>
            {({ items, total }) => (
              <>
                <Unknown rows={keptUnknown.rows} />
                <Part shown={items.length} total={total} onMore={onMoreUnknown} />
              </>
            )}
          </Loaded>
        </Card>
      </div>
      <ExposureDialog />
    </Page>
  );
}

function ExposureDialog(): ReactNode {
  const { grant } = useParams();
  const [search] = useSearchParams();
  const navigate = useNavigate();
  const close = (): void => void navigate(`/authority?${search}`, { replace: true });
  return (
    grant && (
      <Done title={<Text>{`The grant ${grant}`}</Text>} onClose={close}>
        <Exposure id={grant} />
      </Done>
    )
  );
}

function Unknown({ rows }: Pick<Kept<Step>, 'rows'>): ReactNode {
  if (rows.length === 0) return <Empty icon={CircleCheck} title="Nothing waits to be settled" />;
  return (
    <ul className="list">
      {rows.map(({ item: step, isGone }) => (
        <li key={step.id}>
          <Glyph icon={CircleHelp} tone={isGone ? 'plain' : 'warn'} />
          <div className="grow">
            <Link className="cover clip" to={stepPath(step)}>
              <Text>{`${step.tool}, by ${step.agent}`}</Text>
            </Link>
            <code className="clip muted">
              <Text>{oneLine(shown(step, 'arguments'))}</Text>
            </code>
          </div>
          {isGone ? <Badge>no longer unknown</Badge> : <SettleButton step={step} />}
        </li>
      ))}
    </ul>
  );
}
