-- The schema that the first release made on PostgreSQL, from pg_dump.
CREATE FUNCTION refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN RAISE EXCEPTION '% are append-only', TG_TABLE_NAME; END$$;
CREATE TABLE checkpoints (
    tenant integer NOT NULL,
    size bigint NOT NULL,
    note text NOT NULL
);
CREATE TABLE cosignatures (
    tenant integer NOT NULL,
    witness text NOT NULL COLLATE pg_catalog."C",
    size bigint NOT NULL,
    "time" bigint NOT NULL,
    note text NOT NULL
);
CREATE TABLE custody_version (
    version integer NOT NULL
);
CREATE TABLE entries (
    tenant integer NOT NULL,
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    bytes text NOT NULL
);
CREATE TABLE nodes (
    tenant integer NOT NULL,
    "position" bigint NOT NULL,
    hash bytea NOT NULL
);
CREATE TABLE payloads (
    tenant integer NOT NULL,
    seq bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    salt bytea NOT NULL,
    bytes bytea NOT NULL
);
CREATE TABLE postings (
    tenant integer NOT NULL,
    term text NOT NULL COLLATE pg_catalog."C",
    "time" bigint NOT NULL,
    seq bigint NOT NULL
);
CREATE TABLE tenants (
    id integer NOT NULL,
    name text NOT NULL
);
ALTER TABLE tenants ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tenants_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO custody_version VALUES (2);
ALTER TABLE ONLY checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (tenant, size);
ALTER TABLE ONLY cosignatures
    ADD CONSTRAINT cosignatures_pkey PRIMARY KEY (tenant, witness);
ALTER TABLE ONLY custody_version
    ADD CONSTRAINT custody_version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (tenant, seq);
ALTER TABLE ONLY nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (tenant, "position");
ALTER TABLE ONLY payloads
    ADD CONSTRAINT payloads_pkey PRIMARY KEY (tenant, seq, name);
ALTER TABLE ONLY postings
    ADD CONSTRAINT postings_pkey PRIMARY KEY (tenant, term, "time", seq);
ALTER TABLE ONLY tenants
    ADD CONSTRAINT tenants_name_key UNIQUE (name);
ALTER TABLE ONLY tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX entries_by_id ON entries USING btree (((tenant + 0)), id);
CREATE TRIGGER refuse_change BEFORE DELETE OR UPDATE OR TRUNCATE ON checkpoints FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER refuse_change BEFORE DELETE OR UPDATE OR TRUNCATE ON entries FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER refuse_change BEFORE UPDATE ON tenants FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
