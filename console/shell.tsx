import {
  BookLock,
  LayoutDashboard,
  LogOut,
  Network,
  ShieldAlert,
  Signature,
  SunMoon,
  Waypoints,
  Workflow,
} from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { NavLink, Outlet, useLocation } from 'react-router';
import { useIdentity } from './identity.js';
import { type Connection, useLive } from './live.js';
import { useLatestOrigin, usePlace } from './place.js';
import { signOut } from './session.js';
import { switchTheme } from './theme.js';
import { Brand } from './ui/brand.js';
import { Dialogs } from './ui/dialog.js';
import { Badge, Notice } from './ui/parts.js';
import { Text } from './ui/text.js';
import { Time } from './ui/time.js';
import { countOf, useWaiting } from './views/approvals.js';

/** Each view, with an operation that it cannot do without. */
const VIEWS = [
  { to: '/', label: 'Overview', icon: LayoutDashboard, needs: 'getActivity' },
  { to: '/findings', label: 'Findings', icon: ShieldAlert, needs: 'listFindings' },
  { to: '/runs', label: 'Runs', icon: Workflow, needs: 'searchRuns' },
  { to: '/drift', label: 'Drift', icon: Waypoints, needs: 'getDrift' },
  { to: '/approvals', label: 'Approvals', icon: Signature, needs: 'listWaiting' },
  { to: '/authority', label: 'Authority', icon: Network, needs: 'listGrants' },
  { to: '/ledger', label: 'Ledger', icon: BookLock, needs: 'listCheckpoints' },
];

const CONNECTIONS: Record<Connection['state'], ReactNode> = {
  connecting: <Badge>…</Badge>,
  live: <Badge tone="good">Live</Badge>,
  offline: <Badge tone="warn">Offline</Badge>,
};

export function Shell(): ReactNode {
  const { person, role, signIn, operations } = useIdentity();
  const connection = useLive();
  const { data: held } = useWaiting();
  const waiting = held ? countOf(held) : 0;
  const main = useRef<HTMLElement>(null);
  const [, view] = useLocation().pathname.split('/');
  const origin = useLatestOrigin();
  usePlace(main);
  return (
    <div className={`shell ${connection.state}`}>
      <header className="sidebar">
        <Brand>{CONNECTIONS[connection.state]}</Brand>
        <nav aria-label="Views">
          {VIEWS.filter(({ needs }) => operations.includes(needs)).map(({ to, label, icon: Icon }) => (
            <NavLink key={to} to={to} end={to === '/'}>
              <Icon />
              {label}
              {to === '/approvals' && waiting > 0 && <Badge tone="warn">{waiting}</Badge>}
            </NavLink>
          ))}
        </nav>
        <div className="account">
          <div>
            <span className="clip strong">{person ? <Text>{person}</Text> : 'No person'}</span>
            <span className="muted small">{role}</span>
            {signIn && (
              <span className="clip muted small">
                until {new Date(signIn.expires).toLocaleTimeString([], { timeStyle: 'short' })}
              </span>
            )}
          </div>
          <button
            type="button"
            className="button quiet"
            aria-label="Switch between light and dark"
            onClick={switchTheme}
          >
            <SunMoon />
          </button>
          <button type="button" className="button quiet" aria-label="Sign out" onClick={signOut}>
            <LogOut />
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Dialogs key={view}>
          <Outlet context={origin} />
        </Dialogs>
      </main>
      {connection.state === 'offline' && (
        <div className="outage">
          <Notice tone="warn">
            This page may be out of date.{' '}
            {connection.lastHeard ? (
              <>
                The server was last heard on <Time>{connection.lastHeard}</Time>.
              </>
            ) : (
              'It is getting no news from the server.'
            )}
          </Notice>
        </div>
      )}
    </div>
  );
}
