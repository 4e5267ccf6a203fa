import '@xyflow/react/dist/base.css';
import './styles/theme.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/run.css';
import './styles/panels.css';
import { askAhead } from './ask-ahead.js';
import { takeAnswerFromAddress } from './company-sign-in.js';
import { takeTokenFromAddress } from './session.js';
import { applyTheme } from './theme.js';

applyTheme();
takeAnswerFromAddress();
takeTokenFromAddress();
addEventListener('popstate', takeTokenFromAddress);
askAhead();

// The views are most of the code. The server works on its answers while the browser compiles them.
void import('./app.js').then(({ draw }) => draw(document.getElementById('root') as HTMLElement));
