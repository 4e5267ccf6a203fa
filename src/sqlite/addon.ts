// The one place that loads SQLite. Two copies of it in a process would drop each other's locks on a file.
//
// No version of better-sqlite3 is safe on every Node. Version 12, once compiled for Node 24.19, aborts the process when
// a statement is garbage-collected. Version 13 does not, but crashes on a Node without Node-API 10: before 22.14, and
// 23.0 to 23.5. Both are optional dependencies, so that the one which a Node does not use cannot fail its install.
import { createRequire } from 'node:module';
import type Addon from 'better-sqlite3';
import { CustodyError } from '../model/errors.js';

export const Sqlite: typeof Addon = load(Number(process.versions.napi) >= 10 ? 'better-sqlite3-13' : 'better-sqlite3');

export declare namespace Sqlite {
  type Database = Addon.Database;
  type Statement = Addon.Statement;
}

function load(name: string): typeof Addon {
  try {
    return createRequire(import.meta.url)(name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    throw new CustodyError(
      'unavailable',
      `Custody needs the package ${name} on Node ${process.versions.node}, and it is not installed. Install Custody again ` +
        'with this Node, and without --omit=optional. If it failed to compile, --foreground-scripts shows why.',
      { cause: error },
    );
  }
}
