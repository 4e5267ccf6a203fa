import { fileURLToPath } from 'node:url';
import { serveStatic } from '@hono/node-server/serve-static';
import type { MiddlewareHandler } from 'hono';
import { every } from 'hono/combine';
import { secureHeaders } from 'hono/secure-headers';

// The same path leads there from `src` and from `dist`.
const BUILT = fileURLToPath(new URL('../../../dist/console', import.meta.url));

const SELF = ["'self'"];
const NONE = ["'none'"];

/** The console's own files. They hold no data, so they need no token. */
export const consoleFiles: MiddlewareHandler = every(
  secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: NONE,
      scriptSrc: SELF,
      styleSrc: SELF,
      imgSrc: SELF,
      fontSrc: SELF,
      connectSrc: SELF,
      baseUri: NONE,
      formAction: NONE,
      frameAncestors: NONE,
      requireTrustedTypesFor: ["'script'"],
    },
    xFrameOptions: 'DENY',
    strictTransportSecurity: false,
  }),
  async (http, next) => {
    // An asset's name changes with its content, and the page names the current ones.
    http.header('cache-control', http.req.path.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-cache');
    await next();
  },
  serveStatic({ root: BUILT }),
);
