import '@xyflow/react/dist/base.css';
import './styles/theme.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/run.css';
import './styles/panels.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { takeTokenFromAddress } from './session.js';
import { applyTheme } from './theme.js';

applyTheme();
takeTokenFromAddress();
addEventListener('popstate', takeTokenFromAddress);

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
