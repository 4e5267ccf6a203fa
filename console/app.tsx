import { QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import { Compass } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { HashRouter, Route, Routes } from 'react-router';
import type { CustodyError } from '../src/model/errors.js';
import type { Session } from '../src/sdk/operations/console.js';
import { address, request } from './api.js';
import { IdentityContext } from './identity.js';
import { useToken } from './session.js';
import { Shell } from './shell.js';
import { Page } from './ui/parts.js';
import { Empty, Loaded } from './ui/states.js';
import { Approvals } from './views/approvals.js';
import { Authority } from './views/authority/authority.js';
import { Drift } from './views/drift/drift.js';
import { FindingRedirect, Findings } from './views/findings.js';
import { Ledger } from './views/ledger.js';
import { Overview } from './views/overview/overview.js';
import { Run, StepRedirect } from './views/run/run.js';
import { Runs } from './views/runs.js';
import { SignIn } from './views/sign-in.js';

export function App(): ReactNode {
  const token = useToken();
  // Each token has a cache of its own, so nothing that one person saw is shown to the next.
  const client = useMemo(() => (token === null ? undefined : newClient()), [token]);
  if (!client) return <SignIn />;
  return (
    <QueryClientProvider client={client} key={token}>
      <SignedIn />
    </QueryClientProvider>
  );
}

function newClient(): QueryClient {
  const retry = (failures: number, error: Error): boolean =>
    failures < 1 && (error as CustodyError).code === 'unavailable';
  // The server may be reachable where the internet is not.
  return new QueryClient({
    defaultOptions: {
      queries: { retry, networkMode: 'always', refetchOnWindowFocus: false },
      mutations: { networkMode: 'always' },
    },
  });
}

function SignedIn(): ReactNode {
  const session = useQuery({
    queryKey: ['session'],
    queryFn: async (): Promise<Session> => (await request(address('session'))).json(),
  });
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
