import { QueryClientProvider } from '@tanstack/react-query';
import { Compass } from 'lucide-react';
import { type ReactNode, StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { HashRouter, Route, Routes } from 'react-router';
import { useOperation } from './api.js';
import { cacheFor } from './cache.js';
import { IdentityContext } from './identity.js';
import { useToken } from './session.js';
import { Shell } from './shell.js';
import { Page } from './ui/parts.js';
import { Empty, Loaded } from './ui/states.js';
import { Approvals } from './views/approvals.js';
import { Authority } from './views/authority/authority.js';
import { Drift } from './views/drift/drift.js';
import { FindingRedirect, Findings } from './views/findings/findings.js';
import { Ledger } from './views/ledger.js';
import { Overview } from './views/overview/overview.js';
import { Run } from './views/run/run.js';
import { StepRedirect } from './views/run/steps.js';
import { Runs } from './views/runs.js';
import { SignIn } from './views/sign-in.js';

export function draw(root: HTMLElement): void {
  createRoot(root).render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
}

function App(): ReactNode {
  const token = useToken();
  const client = cacheFor(token);
  if (!client) return <SignIn />;
  return (
    <QueryClientProvider client={client} key={token}>
      <SignedIn />
    </QueryClientProvider>
  );
}

function SignedIn(): ReactNode {
  const session = useOperation('getSession', {});
  if (!session.data) return <Loaded query={session}>{() => null}</Loaded>;
  return (
    <IdentityContext value={session.data}>
      <HashRouter>
        <Routes>
          <Route element={<Shell />}>
            <Route index element={<Overview />} />
            <Route path="findings" element={<Findings />} />
            <Route path="findings/:finding" element={<FindingRedirect />} />
            <Route path="drift/:run?" element={<Drift />} />
            <Route path="authority/:grant?" element={<Authority />} />
            <Route path="runs" element={<Runs />} />
            <Route path="runs/:run/:tab?" element={<Run />} />
            <Route path="steps/:step" element={<StepRedirect />} />
            <Route path="approvals/:proposal?" element={<Approvals />} />
            <Route path="ledger" element={<Ledger />} />
            <Route path="*" element={<NoSuchView />} />
          </Route>
        </Routes>
      </HashRouter>
    </IdentityContext>
  );
}

function NoSuchView(): ReactNode {
  return (
    <Page title="Not found" about="">
      <Empty icon={Compass} title="The console has no such view">
        Check the address, or pick a view from the menu.
      </Empty>
    </Page>
  );
}
