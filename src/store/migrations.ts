import { CustodyError } from '../model/errors.js';
import { KEY_COLUMNS, PART_COLUMN } from './sqlite-sql.js';

export type Dialect = 'sqlite' | 'postgres';

type Migration = Readonly<Record<Dialect, string>>;

/** The first version whose content is encrypted. `upgrade.ts` does the part of that migration that SQL cannot. */
export const ENCRYPTED_VERSION = 3;

/** An empty table, which exists from that migration's commit until the clear text has left the database's files. */
export const UNSCRUBBED = 'upgrade_unfinished';

const isTaken = (table: string, key: string): string =>
  `EXISTS (SELECT 1 FROM ${table} WHERE (${key}) = (${key.replaceAll(/\w+/g, 'NEW.$&')}))`;

const refuseInSqlite = (table: string, ...keys: readonly string[]): string =>
  [
    ['update', ''],
    ['delete', ''],
    // INSERT OR REPLACE removes a row without firing the delete trigger.
    ['insert', `WHEN ${['rowid', ...keys].map((key) => isTaken(table, key)).join(' OR ')}`],
  ]
    .map(
      ([event, when]) => `CREATE TRIGGER ${table}_refuse_${event} BEFORE ${event} ON ${table} ${when}
        BEGIN SELECT RAISE(ABORT, '${table} are append-only'); END;`,
    )
    .join('\n');

/**
 * A store's version is the number of these that it has had. A released migration never changes.
 * New kinds of entry, and new index terms for them, need none; new terms for an existing kind do.
 */
const migrations: readonly Migration[] = [
  {
    sqlite: `
      CREATE TABLE tenants (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
      CREATE TABLE entries (
        tenant INTEGER NOT NULL, seq INTEGER NOT NULL, id TEXT NOT NULL, bytes TEXT NOT NULL,
        PRIMARY KEY (tenant, seq), UNIQUE (tenant, id));
      -- With a rowid: without one, each payload would spill into a page of its own.
      CREATE TABLE payloads (
        tenant INTEGER NOT NULL, seq INTEGER NOT NULL, name TEXT NOT NULL, salt BLOB NOT NULL, bytes BLOB NOT NULL,
        PRIMARY KEY (tenant, seq, name));
      CREATE TABLE postings (
        tenant INTEGER NOT NULL, term TEXT NOT NULL, time INTEGER NOT NULL, seq INTEGER NOT NULL,
        PRIMARY KEY (tenant, term, time, seq)) WITHOUT ROWID;
      CREATE TABLE nodes (
        tenant INTEGER NOT NULL, position INTEGER NOT NULL, hash BLOB NOT NULL,
        PRIMARY KEY (tenant, position)) WITHOUT ROWID;
      CREATE TABLE checkpoints (
        tenant INTEGER NOT NULL, size INTEGER NOT NULL, note TEXT NOT NULL,
        PRIMARY KEY (tenant, size));
      ${refuseInSqlite('entries', 'tenant, seq', 'tenant, id')}
      ${refuseInSqlite('checkpoints', 'tenant, size')}`,
    postgres: `
      CREATE TABLE tenants (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL UNIQUE);
      CREATE TABLE entries (
        tenant integer NOT NULL, seq bigint NOT NULL, id text COLLATE "C" NOT NULL, bytes text NOT NULL,
        PRIMARY KEY (tenant, seq));
      CREATE UNIQUE INDEX entries_by_id ON entries ((tenant + 0), id);
      CREATE TABLE payloads (
        tenant integer NOT NULL, seq bigint NOT NULL, name text COLLATE "C" NOT NULL,
        salt bytea NOT NULL, bytes bytea NOT NULL,
        PRIMARY KEY (tenant, seq, name));
      CREATE TABLE postings (
        tenant integer NOT NULL, term text COLLATE "C" NOT NULL, time bigint NOT NULL, seq bigint NOT NULL,
        PRIMARY KEY (tenant, term, time, seq));
      CREATE TABLE nodes (
        tenant integer NOT NULL, position bigint NOT NULL, hash bytea NOT NULL,
        PRIMARY KEY (tenant, position));
      CREATE TABLE checkpoints (
        tenant integer NOT NULL, size bigint NOT NULL, note text NOT NULL,
        PRIMARY KEY (tenant, size));
      CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN RAISE EXCEPTION ''% are append-only'', TG_TABLE_NAME; END';
      -- Locking a tenant's row takes the right to update it, which must not serve to swap its ledger for another.
      CREATE TRIGGER refuse_change BEFORE UPDATE ON tenants EXECUTE FUNCTION refuse_change();
      CREATE TRIGGER refuse_change BEFORE UPDATE OR DELETE OR TRUNCATE ON entries EXECUTE FUNCTION refuse_change();
      CREATE TRIGGER refuse_change BEFORE UPDATE OR DELETE OR TRUNCATE ON checkpoints EXECUTE FUNCTION refuse_change();`,
  },
  {
    sqlite: `
      CREATE TABLE cosignatures (
        tenant INTEGER NOT NULL, witness TEXT NOT NULL, size INTEGER NOT NULL, time INTEGER NOT NULL, note TEXT NOT NULL,
        PRIMARY KEY (tenant, witness));`,
    postgres: `
      CREATE TABLE cosignatures (
        tenant integer NOT NULL, witness text COLLATE "C" NOT NULL, size bigint NOT NULL, time bigint NOT NULL,
        note text NOT NULL,
        PRIMARY KEY (tenant, witness));`,
  },
  {
    // An earlier Custody that still has the store open can add no entry: in SQLite it would write to computed columns,
    // and in PostgreSQL it would leave out `checksum`.
    sqlite: `
      DROP TRIGGER IF EXISTS entries_refuse_insert;
      DROP TRIGGER IF EXISTS entries_refuse_update;
      DROP TRIGGER IF EXISTS entries_refuse_delete;
      ALTER TABLE entries RENAME TO old_entries;
      CREATE TABLE entries (${KEY_COLUMNS}, id TEXT NOT NULL, checksum INTEGER NOT NULL, bytes TEXT NOT NULL);
      CREATE UNIQUE INDEX entries_by_id ON entries (tenant, id);
      ${refuseInSqlite('entries', 'tenant, id')}
      ALTER TABLE payloads RENAME TO old_payloads;
      CREATE TABLE payloads (${KEY_COLUMNS}, ${PART_COLUMN}, names TEXT NOT NULL, sealed BLOB NOT NULL);
      CREATE TABLE tallies (
        tenant INTEGER NOT NULL, term TEXT NOT NULL, minute INTEGER NOT NULL, total INTEGER NOT NULL,
        PRIMARY KEY (tenant, term, minute)) WITHOUT ROWID;
      CREATE TABLE stops (tenant INTEGER NOT NULL, reason TEXT NOT NULL);
      CREATE TABLE withheld (
        tenant INTEGER NOT NULL, seq INTEGER NOT NULL, sealed BLOB NOT NULL,
        PRIMARY KEY (tenant, seq));`,
    postgres: `
      -- The room that is left in each page lets a total be updated without touching the index.
      CREATE TABLE tallies (
        tenant integer NOT NULL, term text COLLATE "C" NOT NULL, minute bigint NOT NULL, total bigint NOT NULL,
        PRIMARY KEY (tenant, term, minute)) WITH (fillfactor = 90);
      CREATE TABLE stops (tenant integer NOT NULL, reason text NOT NULL);
      DO 'DECLARE holder regrole; privilege text; BEGIN
        FOR holder, privilege IN SELECT grantee, privilege_type FROM pg_class, aclexplode(relacl)
          WHERE oid = ''postings''::regclass AND grantee <> 0
        LOOP
          EXECUTE format(''GRANT %s ON tallies, stops TO %s'', privilege, holder);
          IF privilege = ''INSERT'' THEN
            EXECUTE format(''GRANT UPDATE (total) ON tallies TO %1$s; GRANT DELETE ON stops TO %1$s'', holder);
          END IF;
        END LOOP;
      END';
      ALTER TABLE entries RENAME TO old_entries;
      ALTER INDEX entries_pkey RENAME TO old_entries_pkey;
      DROP INDEX entries_by_id;
      CREATE TABLE entries (
        tenant integer NOT NULL, checksum integer NOT NULL, seq bigint NOT NULL, id text COLLATE "C" NOT NULL,
        bytes text NOT NULL,
        PRIMARY KEY (tenant, seq));
      CREATE UNIQUE INDEX entries_by_id ON entries ((tenant::bigint), id);
      CREATE TRIGGER refuse_change BEFORE UPDATE OR DELETE OR TRUNCATE ON entries EXECUTE FUNCTION refuse_change();
      ALTER TABLE payloads RENAME TO old_payloads;
      ALTER INDEX payloads_pkey RENAME TO old_payloads_pkey;
      CREATE TABLE payloads (
        tenant integer NOT NULL, part smallint NOT NULL, seq bigint NOT NULL, names text COLLATE "C" NOT NULL,
        sealed bytea NOT NULL,
        PRIMARY KEY (tenant, seq, part));
      CREATE TABLE withheld (
        tenant integer NOT NULL, seq bigint NOT NULL, sealed bytea NOT NULL,
        PRIMARY KEY (tenant, seq));
      -- Ciphertext does not compress, and samples of it in the planner's statistics would outlast an erasure.
      ALTER TABLE payloads ALTER sealed SET STORAGE EXTERNAL, ALTER sealed SET STATISTICS 0;
      ALTER TABLE withheld ALTER sealed SET STORAGE EXTERNAL, ALTER sealed SET STATISTICS 0;
      -- Each role keeps the rights that it had to the old tables.
      DO 'DECLARE holder regrole; privilege text; successor text; BEGIN
        FOR holder, privilege, successor IN SELECT grantee, privilege_type, split_part(relname, ''_'', 2)
          FROM pg_class, aclexplode(relacl)
          WHERE oid IN (''old_entries''::regclass, ''old_payloads''::regclass) AND grantee <> 0
        LOOP EXECUTE format(''GRANT %s ON %I TO %s'', privilege, successor, holder); END LOOP;
      END';
      -- Whoever may end an action must be able to drop its row, whether or not the roles are provisioned again.
      DO 'DECLARE writer regrole; BEGIN
        FOR writer IN SELECT grantee FROM pg_class, aclexplode(relacl)
          WHERE oid = ''entries''::regclass AND privilege_type = ''INSERT'' AND grantee <> 0
        LOOP EXECUTE format(''GRANT SELECT, INSERT, DELETE ON withheld TO %s'', writer); END LOOP;
      END';
      -- A role sees only the rows that its policy gives it. See tenant-policies.ts. One that already has rights keeps
      -- every tenant, until it is provisioned for one.
      DO 'DECLARE each_table regclass; holder name; BEGIN
        FOR each_table IN SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace(quote_ident(current_schema()))
          AND relname IN (''tenants'', ''entries'', ''payloads'', ''postings'', ''nodes'', ''checkpoints'',
            ''cosignatures'', ''withheld'', ''tallies'', ''stops'')
        LOOP
          EXECUTE format(''ALTER TABLE %s ENABLE ROW LEVEL SECURITY'', each_table);
          FOR holder IN SELECT DISTINCT pg_get_userbyid(grantee) FROM pg_class, aclexplode(relacl)
            WHERE oid = each_table AND grantee NOT IN (0, relowner)
          LOOP EXECUTE format(''CREATE POLICY %1$I ON %2$s TO %1$I USING (true)'', holder, each_table); END LOOP;
        END LOOP;
      END';`,
  },
];

export const STORE_VERSION = migrations.length;

/** The migrations that a store of this version still needs. A store from a newer Custody is refused. */
export function pendingMigrations(version: number): readonly Migration[] {
  if (version > STORE_VERSION) {
    throw new CustodyError(
      'newer-format',
      `This store is at version ${version}, and this Custody reads up to ${STORE_VERSION}. ` +
        'It was left untouched. Upgrade Custody to open it.',
    );
  }
  return migrations.slice(version);
}
