SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.ledger_refuses_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE EXCEPTION 'the ledger is append-only'; END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.acceptances (
    id integer NOT NULL,
    check_id text NOT NULL,
    subject text NOT NULL,
    acceptance text NOT NULL
);
CREATE SEQUENCE public.acceptances_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.acceptances_id_seq OWNED BY public.acceptances.id;
CREATE TABLE public.alerts (
    incident_id integer NOT NULL,
    dedup_key text NOT NULL,
    domain text NOT NULL,
    call bigint NOT NULL,
    sent text,
    is_refused boolean NOT NULL
);
CREATE TABLE public.countersignatures (
    request_id text NOT NULL,
    role text NOT NULL,
    approver text NOT NULL
);
CREATE TABLE public.decisions (
    request_id text NOT NULL,
    decision text NOT NULL
);
CREATE TABLE public.documents (
    key text NOT NULL,
    digest text NOT NULL,
    content bytea NOT NULL,
    kept_at timestamp without time zone NOT NULL
);
CREATE TABLE public.failures (
    id integer NOT NULL,
    incident_id integer NOT NULL,
    check_id text NOT NULL,
    failure text NOT NULL,
    closed_at timestamp without time zone,
    subject text
);
CREATE SEQUENCE public.failures_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.failures_id_seq OWNED BY public.failures.id;
CREATE TABLE public.halts (
    id integer NOT NULL,
    halt text NOT NULL
);
CREATE TABLE public.headwater_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.incidents (
    id integer NOT NULL,
    state text NOT NULL,
    subject text NOT NULL,
    domain text NOT NULL,
    diagnosis text,
    opened_at timestamp without time zone NOT NULL,
    closed_at timestamp without time zone,
    outage integer,
    attention text,
    wish text,
    topic text,
    matter text
);
CREATE SEQUENCE public.incidents_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.incidents_id_seq OWNED BY public.incidents.id;
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    key text,
    queue text NOT NULL,
    lane text,
    body text NOT NULL,
    due_at timestamp without time zone NOT NULL,
    claims integer NOT NULL,
    failures integer NOT NULL,
    leased_until timestamp without time zone,
    reserved_for text,
    finished_at timestamp without time zone,
    strikes integer DEFAULT 0 NOT NULL
);
CREATE SEQUENCE public.jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_id_seq OWNED BY public.jobs.id;
CREATE TABLE public.latest_results (
    check_id text NOT NULL,
    subject text NOT NULL,
    status text NOT NULL,
    result text NOT NULL,
    measured_at timestamp without time zone,
    trouble text
);
CREATE TABLE public.ledger (
    seq bigint NOT NULL,
    at timestamp without time zone NOT NULL,
    incident_id integer,
    body text NOT NULL,
    hash text NOT NULL
);
CREATE TABLE public.ledger_head (
    seq bigint NOT NULL,
    hash text NOT NULL
);
CREATE TABLE public.memories (
    check_id text NOT NULL,
    subject text NOT NULL,
    memory text NOT NULL
);
CREATE TABLE public.messages (
    key text NOT NULL,
    marker text NOT NULL,
    channel text NOT NULL,
    attempted_at timestamp without time zone NOT NULL,
    ts text,
    fingerprint text
);
CREATE TABLE public.model_versions (
    id bigint NOT NULL,
    node text NOT NULL,
    aspect text NOT NULL,
    state text NOT NULL,
    seen_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.model_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.model_versions_id_seq OWNED BY public.model_versions.id;
CREATE TABLE public.mutes (
    id integer NOT NULL,
    ends_at timestamp without time zone NOT NULL,
    mute text NOT NULL
);
CREATE SEQUENCE public.mutes_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.mutes_id_seq OWNED BY public.mutes.id;
CREATE TABLE public.notes (
    id integer NOT NULL,
    subject text NOT NULL,
    note text NOT NULL,
    removed_at timestamp without time zone
);
CREATE SEQUENCE public.notes_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.notes_id_seq OWNED BY public.notes.id;
CREATE TABLE public.query_time (
    warehouse text NOT NULL,
    day text NOT NULL,
    seconds double precision NOT NULL
);
CREATE TABLE public.reported_jobs (
    job text NOT NULL,
    report text NOT NULL,
    changed_at timestamp without time zone NOT NULL
);
CREATE TABLE public.requests (
    id text NOT NULL,
    incident_id integer NOT NULL,
    number integer NOT NULL,
    plan text NOT NULL,
    expires_at timestamp without time zone NOT NULL,
    asked_by text
);
CREATE TABLE public.runs (
    request_id text NOT NULL,
    step integer NOT NULL,
    run text,
    sent text
);
CREATE TABLE public.seen_tables (
    place text NOT NULL,
    column_names text NOT NULL
);
CREATE TABLE public.standings (
    domain text NOT NULL,
    cause text NOT NULL,
    standing text NOT NULL
);
CREATE TABLE public.step_approvals (
    request_id text NOT NULL,
    step integer NOT NULL,
    approver text NOT NULL
);
CREATE TABLE public.troubles (
    id integer NOT NULL,
    domain text NOT NULL,
    cause text NOT NULL,
    message text NOT NULL,
    subjects text NOT NULL,
    opened_at timestamp without time zone NOT NULL,
    closed_at timestamp without time zone
);
CREATE SEQUENCE public.troubles_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.troubles_id_seq OWNED BY public.troubles.id;
CREATE TABLE public.wanted_sweeps (
    id bigint NOT NULL,
    subject text NOT NULL,
    asked_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.wanted_sweeps_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.wanted_sweeps_id_seq OWNED BY public.wanted_sweeps.id;
ALTER TABLE ONLY public.acceptances ALTER COLUMN id SET DEFAULT nextval('public.acceptances_id_seq'::regclass);
ALTER TABLE ONLY public.failures ALTER COLUMN id SET DEFAULT nextval('public.failures_id_seq'::regclass);
ALTER TABLE ONLY public.incidents ALTER COLUMN id SET DEFAULT nextval('public.incidents_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);
ALTER TABLE ONLY public.model_versions ALTER COLUMN id SET DEFAULT nextval('public.model_versions_id_seq'::regclass);
ALTER TABLE ONLY public.mutes ALTER COLUMN id SET DEFAULT nextval('public.mutes_id_seq'::regclass);
ALTER TABLE ONLY public.notes ALTER COLUMN id SET DEFAULT nextval('public.notes_id_seq'::regclass);
ALTER TABLE ONLY public.troubles ALTER COLUMN id SET DEFAULT nextval('public.troubles_id_seq'::regclass);
ALTER TABLE ONLY public.wanted_sweeps ALTER COLUMN id SET DEFAULT nextval('public.wanted_sweeps_id_seq'::regclass);
INSERT INTO public.acceptances VALUES (1, '{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0}', 'analytics.fct', '{"kind":"if_worse","at":"2025-03-12T12:00:00Z","since":"2025-03-12T12:00:00Z","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"value":60.0,"message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000)","aspect":"volume","expected":null,"parts":[],"has_lapsed":false}');
INSERT INTO public.decisions VALUES ('f9abd9000d767dfe', '{"outcome":"approved","at":"2025-03-12T13:00:00Z","by":"U0ADSLEAD","mandate":null,"choice":null,"passing":[{"subject":"analytics.stg","kind":"freshness","column":null,"twin":0}]}');
INSERT INTO public.documents VALUES ('lineage of warehouse `main`', '4c286f42f2bcd3fc018dc2d33be383057a1aa28922236d7e854e971700cf2342', '\x7801c554cb6e833010fc956acf563f805b0fa8ca2155d572ab22b20593583136b58dd208f1efddad116d22680e54ca0d76661fb33bd081756aa70c24704427f7b6f5f26e5ba3325b10606c293d241d70204183fa1454e1ef1d1e39aa4a4a9b80041c94612ce0bb965c076b49afe7050438a931284bcd3b68d0056af5d641909fe13799f23f5a1b2415ac507bd98b91c3735ca29b5efc4819e623d2bc4ce25f68f06137278fa1ebf2226bb1bc58e65cfc3fc8ab0adaeff4f518ba2e2fb216cb8b6596caa3f395b25246b193fe306b61755b4702fb963c746ad894aba72c7d4c5f80eaa820eb69445b2c6599e3f7e286c46cb54e5fb387f533f494bb479fa3d6f9d826b896ac3a63ad9115cf70a3610623dc64185a8d56e6c09ffc46c00e9be109f947c0c1fe0b2ad592df', '2025-03-12 12:00:00');
INSERT INTO public.documents VALUES ('unwatched memories', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '\x7801abae0500017500f9', '2025-03-12 13:00:00');
INSERT INTO public.documents VALUES ('unwatched seen_tables', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '\x7801abae0500017500f9', '2025-03-12 13:00:00');
INSERT INTO public.documents VALUES ('versions of columns in main', '8d2c8200b297fca2b80c3d0a57133057348b01a4480ab7c4e762592e914a3690', '\x78014b4c3537373632324e314e4b314f354c494c34494a323134010055e206e4', '2025-03-12 18:00:00');
INSERT INTO public.failures VALUES (1, 1, '{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0}', '{"result":{"check":{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0},"verdict":{"status":"fail","message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000)","value":60,"aspect":"volume","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T12:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false},"since":"2025-03-12T12:00:00Z","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"doubt":null,"mended":[]}', '2025-03-12 12:00:00', 'analytics.fct');
INSERT INTO public.failures VALUES (2, 3, '{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0}', '{"result":{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"since":"2025-03-12T11:00:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T13:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false},"since":"2025-03-12T11:00:59Z","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"doubt":null,"mended":[{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"pass","message":"`item` is null in 0% of 60 rows in the broken interval of `analytics.stg` (limit 1%)","value":0.0},"measured_at":"2025-03-12T13:01:00Z","fingerprint":"","deferred_since":null,"passed_before":false},{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"pass","message":"`item` is null in 0% of 120 rows in the last 24h of `analytics.stg` (limit 1%)","value":0.0},"measured_at":"2025-03-12T13:01:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}]}', '2025-03-12 13:01:00', 'analytics.stg');
INSERT INTO public.failures VALUES (3, 4, '{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0}', '{"result":{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T16:01:59Z","end":"2025-03-12T17:00:59.000001Z"},"since":"2025-03-12T16:01:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false},"since":"2025-03-12T16:01:59Z","broken":{"start":"2025-03-12T16:01:59Z","end":"2025-03-12T17:00:59.000001Z"},"doubt":null,"mended":[]}', NULL, 'analytics.stg');
INSERT INTO public.headwater_version VALUES ('0009');
INSERT INTO public.incidents VALUES (2, 'open', 'wave.first', 'ads', '{"cause":{"kind":"migration","table":null,"summary":"1 of 1 table at parity, measured at 2025-03-12 12:00 UTC.","evidence":[{"summary":"`analytics.fct` is at parity: 60 rows against 60, the types and nulls of 3 columns, and 2 totals.","sql":"-- Run this in warehouse ''main''\nSELECT\n  COUNT(*) AS all_rows,\n  COUNT(\"id\") AS filled_1,\n  COUNT(\"item\") AS filled_2,\n  COUNT(\"loaded_at\") AS filled_3,\n  SUM(\"id\") AS total_1,\n  SUM(\"item\") AS total_2\nFROM \"warehouse\".\"analytics\".\"raw\";\n-- Run this in warehouse ''main''\nSELECT\n  COUNT(*) AS all_rows,\n  COUNT(\"id\") AS filled_1,\n  COUNT(\"item\") AS filled_2,\n  COUNT(\"loaded_at\") AS filled_3,\n  SUM(\"id\") AS total_1,\n  SUM(\"item\") AS total_2\nFROM \"warehouse\".\"analytics\".\"fct\";","url":null}],"origin":"294ab39ac5bde0e3135de8af","ruled_out":[],"unchecked":[],"node":null,"fields":[]},"plan":{"domain":"ads","steps":[{"kind":"owner_action","summary":"Sign off the move of 1 table, compared on terms `7dd6c8d4`","statement":null,"shown_by":null,"options":[],"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"P1D","undo":null,"is_owed":false}]},"advice":null,"proof":null,"unproven":null,"errands":[],"takes":null,"takes_longer":false,"lesson":null,"owners":[],"stakes":{},"notes":["At parity: `analytics.fct`, with 60 rows against 60, the types and nulls of 3 columns, and 2 totals."],"falls_short":false}', '2025-03-12 12:00:00', NULL, NULL, NULL, '{"by":"Headwater","tables":[],"interval":null,"reason":"","chore":{"topic":"wave.first","key":"first","title":"Wave `first`, from `main` to `main`","facts":"{\"tables\":\"311c1b5586df4fdbe07c6602\",\"proof\":\"the warehouses agree on 60 rows against 60, the types and nulls of 3 columns, and 2 totals\"}","outlasts_rejection":true},"is_found":true}', 'wave.first', 'first');
INSERT INTO public.incidents VALUES (1, 'closed', 'analytics.fct', 'ads', '{"cause":{"kind":"unknown","table":"analytics.fct","summary":"Unknown, and nothing could be ruled out.","evidence":[{"summary":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000).","sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)","url":null}],"origin":null,"ruled_out":[],"unchecked":["What feeds `analytics.fct`: give it `reads`, or a dbt manifest."],"node":null,"fields":[]},"plan":null,"advice":"`analytics.fct` has no `rerun` job in the configuration.","proof":null,"unproven":null,"errands":[],"takes":null,"takes_longer":false,"lesson":null,"owners":[],"stakes":{},"notes":[],"falls_short":false}', '2025-03-12 12:00:00', '2025-03-12 12:00:00', NULL, '{"is_weighed":true,"last_call":"2025-03-12T12:00:00Z"}', NULL, NULL, NULL);
INSERT INTO public.incidents VALUES (3, 'verified', 'analytics.stg', 'ads', '{"cause":{"kind":"unknown","table":"analytics.stg","summary":"Unknown. Ruled out: a missing run and a stale source (the rows are wrong, not late).","evidence":[{"summary":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read).","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)","url":null},{"summary":"In `analytics.stg`, `item` is null in 34% of 58 rows from 2025-03-12 11:02 UTC, and in 0% before.","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(CASE WHEN bad = 1 THEN 1 END) AS bad_rows,\n  COALESCE(MIN(CASE WHEN bad = 1 THEN stamp END), MIN(stamp)) AS oldest,\n  COALESCE(MAX(CASE WHEN bad = 1 THEN stamp END), MAX(stamp)) AS newest\nFROM (\n  SELECT\n    CASE WHEN \"item\" IS NULL THEN 1 ELSE 0 END AS bad,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN \"loaded_at\"\n    END AS stamp,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN FLOOR(LN(GREATEST(1741785300 - EPOCH(\"loaded_at\"), 1)) * 100)\n    END AS slice\n  FROM \"warehouse\".\"analytics\".\"stg\"\n  WHERE\n    \"loaded_at\" >= CAST(''2025-02-25 13:00:00'' AS TIMESTAMP)\n) AS judged\nGROUP BY\n  slice\nORDER BY\n  oldest NULLS FIRST","url":null}],"origin":null,"ruled_out":["A missing run: that would only leave rows out.","A stale source: that would only leave rows out."],"unchecked":[],"node":null,"fields":[]},"plan":{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"48a12bd3160b2a3b1bbb0de1a027d89db7870f2d63b03632a0c5460c3e63cbcf","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]},"advice":null,"proof":null,"unproven":null,"errands":[{"summary":"Hold `export` until the data is verified","owners":["U0FINANCE"],"holds":"export","detail":null}],"takes":null,"takes_longer":true,"lesson":null,"owners":[],"stakes":{"least":"major","due":"2025-03-13T03:00:00Z","consumer":"export"},"notes":[],"falls_short":false}', '2025-03-12 13:00:00', '2025-03-12 13:01:00', NULL, '{"severity":"major","is_weighed":true,"holder":"U0ADSLEAD","is_acknowledged":true,"last_call":"2025-03-12T13:00:00Z","was_repairing":true}', NULL, NULL, NULL);
INSERT INTO public.incidents VALUES (4, 'open', 'analytics.stg', 'ads', '{"cause":{"kind":"unknown","table":"analytics.stg","summary":"Unknown. Ruled out: a failed run, a missing run and a stale source (the rows are wrong, not late).","evidence":[{"summary":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read).","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)","url":null},{"summary":"In `analytics.stg`, `item` is null in 51% of 59 rows from 2025-03-12 16:02 UTC, and in 0% before.","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(CASE WHEN bad = 1 THEN 1 END) AS bad_rows,\n  COALESCE(MIN(CASE WHEN bad = 1 THEN stamp END), MIN(stamp)) AS oldest,\n  COALESCE(MAX(CASE WHEN bad = 1 THEN stamp END), MAX(stamp)) AS newest\nFROM (\n  SELECT\n    CASE WHEN \"item\" IS NULL THEN 1 ELSE 0 END AS bad,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 18:05:00'' AS TIMESTAMP)\n      THEN \"loaded_at\"\n    END AS stamp,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 18:05:00'' AS TIMESTAMP)\n      THEN FLOOR(LN(GREATEST(1741803300 - EPOCH(\"loaded_at\"), 1)) * 100)\n    END AS slice\n  FROM \"warehouse\".\"analytics\".\"stg\"\n  WHERE\n    \"loaded_at\" >= CAST(''2025-02-25 18:00:00'' AS TIMESTAMP)\n) AS judged\nGROUP BY\n  slice\nORDER BY\n  oldest NULLS FIRST","url":null}],"origin":null,"ruled_out":["A failed run: the last run of `hourly` succeeded.","A missing run: that would only leave rows out.","A stale source: that would only leave rows out."],"unchecked":[],"node":null,"fields":[]},"plan":{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"48a12bd3160b2a3b1bbb0de1a027d89db7870f2d63b03632a0c5460c3e63cbcf","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]},"advice":null,"proof":null,"unproven":null,"errands":[{"summary":"Hold `export` until the data is verified","owners":["U0FINANCE"],"holds":"export","detail":null}],"takes":null,"takes_longer":true,"lesson":"Incident 3, 2025-03-12 13:01 UTC: The cause stayed unknown. What mended it: Rerun `hourly`.","owners":[],"stakes":{"least":"major","due":"2025-03-13T03:00:00Z","consumer":"export"},"notes":[],"falls_short":false}', '2025-03-12 18:00:00', NULL, NULL, '{"severity":"major","is_weighed":true,"last_call":"2025-03-12T18:00:00Z","is_asking":true}', NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (13, 'slack a55b43afc18361e72ab95840de7a2818ac352856bb2adce89714fbcc35c3ba4a', 'decisions', NULL, '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (1, NULL, 'sweeps', 'sweeps every 3600s of warehouse main', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (8, NULL, 'decisions', NULL, '{"job":"Expire","request_id":"a7322387e7bad384"}', '2025-03-15 12:00:00', 0, 0, NULL, NULL, NULL, 0);
INSERT INTO public.jobs VALUES (2, NULL, 'sweeps', 'sweeps every 86400s of inspection wave.first', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (15, NULL, 'decisions', NULL, '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (3, NULL, 'notices', 'notices of trouble 1', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (4, NULL, 'notices', 'notices of incident 1', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (14, NULL, 'notices', 'announcements to ads', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (5, NULL, 'notices', 'notices of incident 1', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (6, NULL, 'notices', 'notices of incident 2', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (7, NULL, 'notices', 'notices of incident 2', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (9, NULL, 'notices', 'notices of incident 2', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (10, 'slack 7a05e1ed3a0eff9a58282e74f81fcfe5260fff22370d73277915a568e4bd5527', 'decisions', NULL, '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (17, 'slack f3bf8eed8c1d3088d253cc72bc54f6e5427beb0bca28db365126dc222fca4380', 'decisions', NULL, '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (11, NULL, 'notices', 'notices of incident 1', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (23, 'sweeps every 3600s of warehouse main 2025-03-12T13:00:00+00:00', 'sweeps', 'sweeps every 3600s of warehouse main', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (12, 'slack 8a4f87bf0d8d7536f7d6cc193d41a454bb632106539d25673c88f993e4818e2b', 'sweeps', NULL, '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (16, NULL, 'decisions', NULL, '{"job":"FollowMutes"}', '2025-03-15 12:00:00', 0, 0, NULL, NULL, NULL, 0);
INSERT INTO public.jobs VALUES (18, NULL, 'notices', 'announcements to ads', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (19, NULL, 'notices', 'notices of incident 2', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (24, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (20, 'slack a8fd34bf96a42f8ddbdfd8fc1f963e6a9872417e9837b28fd213b7fd48f20c8e', 'decisions', NULL, '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (21, NULL, 'notices', 'announcements to ads', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (25, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (22, NULL, 'notices', 'notices of incident 2', '', '2025-03-12 12:00:00', 1, 0, NULL, NULL, '2025-03-12 12:00:00', 0);
INSERT INTO public.jobs VALUES (26, NULL, 'decisions', NULL, '{"job":"Expire","request_id":"f9abd9000d767dfe"}', '2025-03-13 01:00:00', 0, 0, NULL, NULL, NULL, 0);
INSERT INTO public.jobs VALUES (27, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (29, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (34, 'slack 8acfc51c024b678cc5e49d1179ca4483f29662e7b70d9a3ffeb8057e82de891c', 'decisions', 'clicks on f9abd9000d767dfe', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (30, NULL, 'notices', 'picture of incident 3', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (33, 'attend 3 2025-03-12 21:00:00+00:00', 'decisions', NULL, '{"job":"Attend","incident_id":3}', '2025-03-12 21:00:00', 0, 0, NULL, NULL, NULL, 0);
INSERT INTO public.jobs VALUES (31, 'slack bbb89be3407f9ef1fd862dd6941a2942bcffb047e7615b14a60ddbf869e65465', 'decisions', 'clicks on 3', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (32, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (35, 'headwater-f9abd9000d767dfe-1', 'repairs', 'steps of f9abd9000d767dfe', '', '2025-03-12 13:00:10', 2, 0, NULL, NULL, '2025-03-12 13:01:00', 0);
INSERT INTO public.jobs VALUES (36, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (37, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (38, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:00:00', 1, 0, NULL, NULL, '2025-03-12 13:00:00', 0);
INSERT INTO public.jobs VALUES (28, 'attend 3 2025-03-12 13:30:00+00:00', 'decisions', NULL, '', '2025-03-12 13:30:00', 1, 0, NULL, NULL, '2025-03-12 13:30:00', 0);
INSERT INTO public.jobs VALUES (40, NULL, 'repairs', NULL, '', '2025-03-12 13:01:00', 1, 0, NULL, NULL, '2025-03-12 13:01:00', 0);
INSERT INTO public.jobs VALUES (39, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:01:00', 1, 0, NULL, NULL, '2025-03-12 13:01:00', 0);
INSERT INTO public.jobs VALUES (41, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:01:00', 1, 0, NULL, NULL, '2025-03-12 13:01:00', 0);
INSERT INTO public.jobs VALUES (46, 'sweeps every 3600s of warehouse main 2025-03-12T15:00:00+00:00', 'sweeps', 'sweeps every 3600s of warehouse main', '', '2025-03-12 15:00:00', 1, 0, NULL, NULL, '2025-03-12 15:00:00', 0);
INSERT INTO public.jobs VALUES (42, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:01:00', 1, 0, NULL, NULL, '2025-03-12 13:01:00', 0);
INSERT INTO public.jobs VALUES (44, 'sweeps every 3600s of warehouse main 2025-03-12T14:00:00+00:00', 'sweeps', 'sweeps every 3600s of warehouse main', '', '2025-03-12 14:00:00', 1, 0, NULL, NULL, '2025-03-12 14:00:00', 0);
INSERT INTO public.jobs VALUES (43, NULL, 'notices', 'notices of incident 3', '', '2025-03-12 13:01:00', 1, 0, NULL, NULL, '2025-03-12 13:01:00', 0);
INSERT INTO public.jobs VALUES (45, 'digest ads 2025-03-12T14:00:00+00:00', 'notices', 'digests of ads', '', '2025-03-12 14:00:00', 1, 0, NULL, NULL, '2025-03-12 14:00:00', 0);
INSERT INTO public.jobs VALUES (47, 'sweeps every 3600s of warehouse main 2025-03-12T16:00:00+00:00', 'sweeps', 'sweeps every 3600s of warehouse main', '', '2025-03-12 16:00:00', 1, 0, NULL, NULL, '2025-03-12 16:00:00', 0);
INSERT INTO public.jobs VALUES (48, 'sweeps every 3600s of warehouse main 2025-03-12T17:00:00+00:00', 'sweeps', 'sweeps every 3600s of warehouse main', '', '2025-03-12 17:00:00', 1, 0, NULL, NULL, '2025-03-12 17:00:00', 0);
INSERT INTO public.jobs VALUES (52, NULL, 'decisions', NULL, '{"job":"Expire","request_id":"3b5be22c9c29e4ba"}', '2025-03-13 06:00:00', 0, 0, NULL, NULL, NULL, 0);
INSERT INTO public.jobs VALUES (54, 'attend 4 2025-03-12 18:30:00+00:00', 'decisions', NULL, '{"job":"Attend","incident_id":4}', '2025-03-12 18:30:00', 0, 0, NULL, NULL, NULL, 0);
INSERT INTO public.jobs VALUES (49, 'sweeps every 3600s of warehouse main 2025-03-12T18:00:00+00:00', 'sweeps', 'sweeps every 3600s of warehouse main', '', '2025-03-12 18:00:00', 1, 0, NULL, NULL, '2025-03-12 18:00:00', 0);
INSERT INTO public.jobs VALUES (50, NULL, 'notices', 'notices of incident 4', '', '2025-03-12 18:00:00', 1, 0, NULL, NULL, '2025-03-12 18:00:00', 0);
INSERT INTO public.jobs VALUES (51, NULL, 'notices', 'notices of incident 4', '', '2025-03-12 18:00:00', 1, 0, NULL, NULL, '2025-03-12 18:00:00', 0);
INSERT INTO public.jobs VALUES (53, NULL, 'notices', 'notices of incident 4', '', '2025-03-12 18:00:00', 1, 0, NULL, NULL, '2025-03-12 18:00:00', 0);
INSERT INTO public.jobs VALUES (55, NULL, 'notices', 'notices of incident 4', '', '2025-03-12 18:00:00', 1, 0, NULL, NULL, '2025-03-12 18:00:00', 0);
INSERT INTO public.jobs VALUES (56, NULL, 'notices', 'picture of incident 4', '', '2025-03-12 18:00:00', 1, 0, NULL, NULL, '2025-03-12 18:00:00', 0);
INSERT INTO public.latest_results VALUES ('{"subject":"wave.first","kind":"migration","column":null,"twin":0}', 'wave.first', 'pass', '{"check":{"subject":"wave.first","kind":"migration","column":null,"twin":0},"verdict":{"status":"pass","message":"Wave `first` has 1 of 1 table at parity","value":1},"measured_at":"2025-03-12T12:00:00Z","fingerprint":"76b513e59ea024e445de17f4","deferred_since":null,"passed_before":false}', '2025-03-12 12:00:00', NULL);
INSERT INTO public.latest_results VALUES ('{"subject":"analytics.raw","kind":"schema","column":null,"twin":0}', 'analytics.raw', 'pass', '{"check":{"subject":"analytics.raw","kind":"schema","column":null,"twin":0},"verdict":{"status":"pass","message":"The schema of `analytics.raw` is as expected, with 3 columns","value":0},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"0a19112a8f23eba498e482c7","deferred_since":null,"passed_before":false}', '2025-03-12 18:00:00', NULL);
INSERT INTO public.latest_results VALUES ('{"subject":"analytics.raw","kind":"unique","column":"id","twin":0}', 'analytics.raw', 'pass', '{"check":{"subject":"analytics.raw","kind":"unique","column":"id","twin":0},"verdict":{"status":"pass","message":"`id` is repeated in 0 of 60 rows in the last 24h of `analytics.raw`","value":0},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"0a19112a8f23eba498e482c7","deferred_since":null,"passed_before":false}', '2025-03-12 18:00:00', NULL);
INSERT INTO public.latest_results VALUES ('{"subject":"analytics.raw","kind":"metric","column":"rows","twin":0}', 'analytics.raw', 'learning', '{"check":{"subject":"analytics.raw","kind":"metric","column":"rows","twin":0},"verdict":{"status":"learning","message":"`rows` in `analytics.raw` has no complete bucket yet"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"0a19112a8f23eba498e482c7","deferred_since":null,"passed_before":false}', '2025-03-12 18:00:00', NULL);
INSERT INTO public.latest_results VALUES ('{"subject":"analytics.stg","kind":"freshness","column":null,"twin":0}', 'analytics.stg', 'pass', '{"check":{"subject":"analytics.stg","kind":"freshness","column":null,"twin":0},"verdict":{"status":"pass","message":"The newest row of `analytics.stg` is 59m 1s old (limit 12h)","value":3541.0},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}', '2025-03-12 18:00:00', NULL);
INSERT INTO public.latest_results VALUES ('{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0}', 'analytics.stg', 'fail', '{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T16:01:59Z","end":"2025-03-12T17:00:59.000001Z"},"since":"2025-03-12T16:01:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}', '2025-03-12 18:00:00', NULL);
INSERT INTO public.latest_results VALUES ('{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0}', 'analytics.fct', 'pass', '{"check":{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0},"verdict":{"status":"pass","message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000) (accepted on 2025-03-12, and no worse since)","value":60,"tolerated":true},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false}', '2025-03-12 18:00:00', NULL);
INSERT INTO public.latest_results VALUES ('{"subject":"analytics.fct","kind":"range","column":"item","twin":0}', 'analytics.fct', 'pass', '{"check":{"subject":"analytics.fct","kind":"range","column":"item","twin":0},"verdict":{"status":"pass","message":"`item` is outside 0 to 500 in 0 of 60 rows in the last 24h of `analytics.fct`","value":0},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false}', '2025-03-12 18:00:00', NULL);
INSERT INTO public.latest_results VALUES ('{"subject":"analytics.gone","kind":"row_count","column":null,"twin":0}', 'analytics.gone', 'error', '{"check":{"subject":"analytics.gone","kind":"row_count","column":null,"twin":0},"verdict":{"status":"error","message":"Table `analytics.gone` is missing from warehouse `main`, or not visible. Check its name and the role''s grants.","trouble":"table analytics.gone","fault":"missing"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"d618c0b63efa99f35f0da3bb","deferred_since":null,"passed_before":false}', '2025-03-12 18:00:00', 'table analytics.gone');
INSERT INTO public.ledger VALUES (1, '2025-03-12 12:00:00', 1, '{"event":"Opened","result":{"check":{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0},"verdict":{"status":"fail","message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000)","value":60,"aspect":"volume","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T12:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false}}', 'c0919d4627d9b8d176110cd4793da8d9bff9d6cd28dbe261f97de8c178cad129');
INSERT INTO public.ledger VALUES (2, '2025-03-12 12:00:00', 1, '{"event":"Spread","results":[{"check":{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0},"verdict":{"status":"fail","message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000)","value":60,"aspect":"volume","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T12:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false}],"tell":["U0ADSLEAD","U0DEPUTY"]}', '8a70dd8ffedc486ae140a5cfb066eda67a48b419a23da72539780cf8bc5c1d39');
INSERT INTO public.ledger VALUES (3, '2025-03-12 12:00:00', 1, '{"event":"Diagnosed","cause":{"kind":"unknown","table":"analytics.fct","summary":"Unknown, and nothing could be ruled out.","evidence":[{"summary":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000).","sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)","url":null}],"origin":null,"ruled_out":[],"unchecked":["What feeds `analytics.fct`: give it `reads`, or a dbt manifest."],"node":null,"fields":[]}}', '703cc136350de35c501905a077cabea72d80999659471e64a423667d3bc9fcbd');
INSERT INTO public.ledger VALUES (4, '2025-03-12 12:00:00', 2, '{"event":"Wished","wish":{"by":"Headwater","tables":[],"interval":null,"reason":"","chore":{"topic":"wave.first","key":"first","title":"Wave `first`, from `main` to `main`","facts":"{\"tables\":\"311c1b5586df4fdbe07c6602\",\"proof\":\"the warehouses agree on 60 rows against 60, the types and nulls of 3 columns, and 2 totals\"}","outlasts_rejection":true},"is_found":true}}', '703c3d59b5a61a7f83727f460cabf1e58c3e01f5a643e2c6bd82b07fc698b4e9');
INSERT INTO public.ledger VALUES (5, '2025-03-12 12:00:00', 2, '{"event":"Diagnosed","cause":{"kind":"migration","table":null,"summary":"1 of 1 table at parity, measured at 2025-03-12 12:00 UTC.","evidence":[{"summary":"`analytics.fct` is at parity: 60 rows against 60, the types and nulls of 3 columns, and 2 totals.","sql":"-- Run this in warehouse ''main''\nSELECT\n  COUNT(*) AS all_rows,\n  COUNT(\"id\") AS filled_1,\n  COUNT(\"item\") AS filled_2,\n  COUNT(\"loaded_at\") AS filled_3,\n  SUM(\"id\") AS total_1,\n  SUM(\"item\") AS total_2\nFROM \"warehouse\".\"analytics\".\"raw\";\n-- Run this in warehouse ''main''\nSELECT\n  COUNT(*) AS all_rows,\n  COUNT(\"id\") AS filled_1,\n  COUNT(\"item\") AS filled_2,\n  COUNT(\"loaded_at\") AS filled_3,\n  SUM(\"id\") AS total_1,\n  SUM(\"item\") AS total_2\nFROM \"warehouse\".\"analytics\".\"fct\";","url":null}],"origin":"294ab39ac5bde0e3135de8af","ruled_out":[],"unchecked":[],"node":null,"fields":[]}}', 'ab3cf42ace3547831cc1fa66efc6818bc04254dc282b87af0f9d9aab0b0b2ed6');
INSERT INTO public.ledger VALUES (6, '2025-03-12 12:00:00', 2, '{"event":"Requested","request_id":"a7322387e7bad384","plan":{"domain":"ads","steps":[{"kind":"owner_action","summary":"Sign off the move of 1 table, compared on terms `7dd6c8d4`","statement":null,"shown_by":null,"options":[],"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"P1D","undo":null,"is_owed":false}]},"expires_at":"2025-03-15T12:00:00Z","with_card":true,"by":null,"is_unattended":false,"needs_a_person":null}', 'd9ff1b9e0de58e6bf26a01e6ae72031ebe2bdff88356ccae7f5324a5535d5414');
INSERT INTO public.ledger VALUES (7, '2025-03-12 12:00:00', 1, '{"event":"Excused","kind":"if_worse","by":"U0ADSLEAD","results":[{"check":{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0},"verdict":{"status":"fail","message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000)","value":60.0,"aspect":"volume","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T12:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false}],"closes":true,"on_host":false}', 'b154cc919887f7b452821e0cfadb778b09df7eed8b3f3e6e5ce463e8d4993017');
INSERT INTO public.ledger VALUES (8, '2025-03-12 12:00:00', NULL, '{"event":"Muted","mute":{"name":"analytics.fct","is_domain":false,"interval":{"start":"2025-03-12T12:00:00Z","end":"2025-03-15T12:00:00Z"},"by":"U0ADSLEAD","reason":"moving to the new cluster"}}', '23e5c7391ad7b8d026dc9e39d2575c8bc90ede5608263078894969a307e2b659');
INSERT INTO public.ledger VALUES (9, '2025-03-12 12:00:00', NULL, '{"event":"Halted","by":"U0DATAHEAD","reason":"a drill","admins":["U0DATAHEAD"],"on_host":false}', '9cb1b64ae23b83d5c7b78ba3bb54df45c232fbe9b2c9e79766c0fd4d14361cc3');
INSERT INTO public.ledger VALUES (10, '2025-03-12 12:00:00', NULL, '{"event":"Resumed","by":"U0DATAHEAD"}', '9cf5705e9be903f80ca7f8e83a93e3cde703e750a06cc35edc1365fd34ab3a27');
INSERT INTO public.ledger VALUES (11, '2025-03-12 13:00:00', 3, '{"event":"Opened","result":{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"since":"2025-03-12T11:00:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T13:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}}', '4bf2cbcb6d072615ddeaa2af5f10ca7b8d2d340046605a70c856e22614cfbd04');
INSERT INTO public.ledger VALUES (12, '2025-03-12 13:00:00', 3, '{"event":"Spread","results":[{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"since":"2025-03-12T11:00:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T13:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}],"tell":["U0ADSLEAD","U0DEPUTY","U0FINANCE"]}', '7bc9fa316708322028d11acf7669dd80b1c8c2541650402405b199221dd187f2');
INSERT INTO public.ledger VALUES (13, '2025-03-12 13:00:00', 3, '{"event":"Diagnosed","cause":{"kind":"unknown","table":"analytics.stg","summary":"Unknown. Ruled out: a missing run and a stale source (the rows are wrong, not late).","evidence":[{"summary":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read).","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)","url":null},{"summary":"In `analytics.stg`, `item` is null in 34% of 58 rows from 2025-03-12 11:02 UTC, and in 0% before.","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(CASE WHEN bad = 1 THEN 1 END) AS bad_rows,\n  COALESCE(MIN(CASE WHEN bad = 1 THEN stamp END), MIN(stamp)) AS oldest,\n  COALESCE(MAX(CASE WHEN bad = 1 THEN stamp END), MAX(stamp)) AS newest\nFROM (\n  SELECT\n    CASE WHEN \"item\" IS NULL THEN 1 ELSE 0 END AS bad,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN \"loaded_at\"\n    END AS stamp,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN FLOOR(LN(GREATEST(1741785300 - EPOCH(\"loaded_at\"), 1)) * 100)\n    END AS slice\n  FROM \"warehouse\".\"analytics\".\"stg\"\n  WHERE\n    \"loaded_at\" >= CAST(''2025-02-25 13:00:00'' AS TIMESTAMP)\n) AS judged\nGROUP BY\n  slice\nORDER BY\n  oldest NULLS FIRST","url":null}],"origin":null,"ruled_out":["A missing run: that would only leave rows out.","A stale source: that would only leave rows out."],"unchecked":[],"node":null,"fields":[]}}', '21d07700d3421ac3e13a4739dad42fe7269fea7f016825ff33577dfcc87253c3');
INSERT INTO public.ledger VALUES (14, '2025-03-12 13:00:00', 3, '{"event":"Requested","request_id":"f9abd9000d767dfe","plan":{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"48a12bd3160b2a3b1bbb0de1a027d89db7870f2d63b03632a0c5460c3e63cbcf","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]},"expires_at":"2025-03-13T01:00:00Z","with_card":true,"by":null,"is_unattended":false,"needs_a_person":null}', '2fdb2eca33571b738b3e670e3d9b3c72959e1be625c2b3aa6db15ef23038e6fd');
INSERT INTO public.ledger VALUES (15, '2025-03-12 13:00:00', 3, '{"event":"ErrandsAsked","errands":[{"summary":"Hold `export` until the data is verified","owners":["U0FINANCE"],"holds":"export","detail":null}]}', 'ec0ec8aa96846b7ad2fd4dcfeacdc7647b9a43178ee618a68c386415ff898b6f');
INSERT INTO public.ledger VALUES (16, '2025-03-12 13:00:00', 3, '{"event":"Acknowledged","by":"U0ADSLEAD"}', 'b3b0cc4e82017da87cd487e430bc4a8524202843d54974741132b71a6073e4dc');
INSERT INTO public.ledger VALUES (17, '2025-03-12 13:00:00', 3, '{"event":"Approved","request_id":"f9abd9000d767dfe","by":"U0ADSLEAD","plan":{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"48a12bd3160b2a3b1bbb0de1a027d89db7870f2d63b03632a0c5460c3e63cbcf","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]},"plan_hash":"c34783679c5ccecb5ad42d098def23c6966c0bcc7238978aec437f30d5a310f6","cause":{"kind":"unknown","table":"analytics.stg","summary":"Unknown. Ruled out: a missing run and a stale source (the rows are wrong, not late).","evidence":[{"summary":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read).","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)","url":null},{"summary":"In `analytics.stg`, `item` is null in 34% of 58 rows from 2025-03-12 11:02 UTC, and in 0% before.","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(CASE WHEN bad = 1 THEN 1 END) AS bad_rows,\n  COALESCE(MIN(CASE WHEN bad = 1 THEN stamp END), MIN(stamp)) AS oldest,\n  COALESCE(MAX(CASE WHEN bad = 1 THEN stamp END), MAX(stamp)) AS newest\nFROM (\n  SELECT\n    CASE WHEN \"item\" IS NULL THEN 1 ELSE 0 END AS bad,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN \"loaded_at\"\n    END AS stamp,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN FLOOR(LN(GREATEST(1741785300 - EPOCH(\"loaded_at\"), 1)) * 100)\n    END AS slice\n  FROM \"warehouse\".\"analytics\".\"stg\"\n  WHERE\n    \"loaded_at\" >= CAST(''2025-02-25 13:00:00'' AS TIMESTAMP)\n) AS judged\nGROUP BY\n  slice\nORDER BY\n  oldest NULLS FIRST","url":null}],"origin":null,"ruled_out":["A missing run: that would only leave rows out.","A stale source: that would only leave rows out."],"unchecked":[],"node":null,"fields":[]},"on_host":false,"steps":[],"proof":null,"mandate":null,"choice":null}', 'fea878539e5b1afaf98bdc09a0240b18923c6c10fab289f262f02d39301b9dd9');
INSERT INTO public.ledger VALUES (18, '2025-03-12 13:00:00', 3, '{"event":"RunStarted","step":{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"48a12bd3160b2a3b1bbb0de1a027d89db7870f2d63b03632a0c5460c3e63cbcf","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false},"run":{"id":"headwater-f9abd9000d767dfe-1","state":"active","started_at":null,"ended_at":null,"url":"http://127.0.0.1:44771/dags/hourly/grid?dag_run_id=headwater-f9abd9000d767dfe-1","detail":null,"is_partial":false,"wants_start":false},"interval":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"shared_with":[]}', 'f90cc1e433f9f22a65cde84f49134c7b43e9dce136f664642f8cf29f00967d74');
INSERT INTO public.ledger VALUES (19, '2025-03-12 13:01:00', 3, '{"event":"RunEnded","step":{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"48a12bd3160b2a3b1bbb0de1a027d89db7870f2d63b03632a0c5460c3e63cbcf","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false},"run":{"id":"headwater-f9abd9000d767dfe-1","state":"succeeded","started_at":"2025-03-12T13:00:00Z","ended_at":"2025-03-12T13:00:00Z","url":"http://127.0.0.1:44771/dags/hourly/grid?dag_run_id=headwater-f9abd9000d767dfe-1","detail":null,"is_partial":false,"wants_start":false},"tell":[]}', 'adaa8f4396eaff7eabe2a26bee6c27a240085074812d39dd23c3287422262472');
INSERT INTO public.ledger VALUES (20, '2025-03-12 13:01:00', 3, '{"event":"Verified","failures":[{"result":{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"since":"2025-03-12T11:00:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T13:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false},"since":"2025-03-12T11:00:59Z","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"doubt":null,"mended":[{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"pass","message":"`item` is null in 0% of 60 rows in the broken interval of `analytics.stg` (limit 1%)","value":0.0},"measured_at":"2025-03-12T13:01:00Z","fingerprint":"","deferred_since":null,"passed_before":false},{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"pass","message":"`item` is null in 0% of 120 rows in the last 24h of `analytics.stg` (limit 1%)","value":0.0},"measured_at":"2025-03-12T13:01:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}]}],"others":[{"check":{"subject":"analytics.stg","kind":"freshness","column":null,"twin":0},"verdict":{"status":"pass","message":"The newest row of `analytics.stg` is 1h 1m old (limit 12h)","value":3661.0},"measured_at":"2025-03-12T13:01:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}],"backfilled":[],"more_passed":{}}', '9208babff223c40200625a939da2276f89fc401dbbfdcdbdccb833a73894b26f');
INSERT INTO public.ledger VALUES (21, '2025-03-12 13:01:00', 3, '{"event":"Released","errands":[{"summary":"Hold `export` until the data is verified","owners":["U0FINANCE"],"holds":"export","detail":null}],"is_verified":true}', '55866132b5b538c7be139cae3c03d85b621243da8e66a470e67d255c1101964a');
INSERT INTO public.ledger VALUES (22, '2025-03-12 18:00:00', 4, '{"event":"Opened","result":{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T16:01:59Z","end":"2025-03-12T17:00:59.000001Z"},"since":"2025-03-12T16:01:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}}', 'fe2b232674443227d09422fe9d5ee9b62725ccbfc55a09798221461d599638a1');
INSERT INTO public.ledger VALUES (23, '2025-03-12 18:00:00', 4, '{"event":"Spread","results":[{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T16:01:59Z","end":"2025-03-12T17:00:59.000001Z"},"since":"2025-03-12T16:01:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}],"tell":["U0ADSLEAD","U0DEPUTY","U0FINANCE"]}', '10e3490da6e5aeb8b61d0475b04d1ef1cffb9a5a215e381c7c8675dda922c833');
INSERT INTO public.ledger VALUES (24, '2025-03-12 18:00:00', 4, '{"event":"Diagnosed","cause":{"kind":"unknown","table":"analytics.stg","summary":"Unknown. Ruled out: a failed run, a missing run and a stale source (the rows are wrong, not late).","evidence":[{"summary":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read).","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)","url":null},{"summary":"In `analytics.stg`, `item` is null in 51% of 59 rows from 2025-03-12 16:02 UTC, and in 0% before.","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(CASE WHEN bad = 1 THEN 1 END) AS bad_rows,\n  COALESCE(MIN(CASE WHEN bad = 1 THEN stamp END), MIN(stamp)) AS oldest,\n  COALESCE(MAX(CASE WHEN bad = 1 THEN stamp END), MAX(stamp)) AS newest\nFROM (\n  SELECT\n    CASE WHEN \"item\" IS NULL THEN 1 ELSE 0 END AS bad,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 18:05:00'' AS TIMESTAMP)\n      THEN \"loaded_at\"\n    END AS stamp,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 18:05:00'' AS TIMESTAMP)\n      THEN FLOOR(LN(GREATEST(1741803300 - EPOCH(\"loaded_at\"), 1)) * 100)\n    END AS slice\n  FROM \"warehouse\".\"analytics\".\"stg\"\n  WHERE\n    \"loaded_at\" >= CAST(''2025-02-25 18:00:00'' AS TIMESTAMP)\n) AS judged\nGROUP BY\n  slice\nORDER BY\n  oldest NULLS FIRST","url":null}],"origin":null,"ruled_out":["A failed run: the last run of `hourly` succeeded.","A missing run: that would only leave rows out.","A stale source: that would only leave rows out."],"unchecked":[],"node":null,"fields":[]}}', '4a717bd66e623f193a10d7c3aa90e0c7303b24ca47d762dc8def4a9ffdb09048');
INSERT INTO public.ledger VALUES (25, '2025-03-12 18:00:00', 4, '{"event":"Requested","request_id":"3b5be22c9c29e4ba","plan":{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"48a12bd3160b2a3b1bbb0de1a027d89db7870f2d63b03632a0c5460c3e63cbcf","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]},"expires_at":"2025-03-13T06:00:00Z","with_card":true,"by":null,"is_unattended":false,"needs_a_person":null}', '17ab47f50e9db63b5483d66b87e85646dcb82a3c748dd50723793839496e48ce');
INSERT INTO public.ledger VALUES (26, '2025-03-12 18:00:00', 4, '{"event":"ErrandsAsked","errands":[{"summary":"Hold `export` until the data is verified","owners":["U0FINANCE"],"holds":"export","detail":null}]}', '042d868ed89f3687acab085f332625316d8b4db5d34606249b434040c670aeab');
INSERT INTO public.ledger_head VALUES (26, '042d868ed89f3687acab085f332625316d8b4db5d34606249b434040c670aeab');
INSERT INTO public.memories VALUES ('{"subject":"analytics.raw","kind":"schema","column":null,"twin":0}', 'analytics.raw', '{"agreed":{"columns":{"id":"INTEGER","item":"INTEGER","loaded_at":"TIMESTAMP"},"creation":null},"seen":{"columns":{"id":"INTEGER","item":"INTEGER","loaded_at":"TIMESTAMP"},"creation":null},"seen_since":"2025-03-12T12:00:00Z","heard":null,"overruled":null,"warnings":[]}');
INSERT INTO public.memories VALUES ('{"subject":"analytics.raw","kind":"metric","column":"rows","twin":0}', 'analytics.raw', '{"settings":"2c4e3e6a1c29deeaf091375f","frontier":20155,"newest_row":"2025-03-12T10:59:59.000001Z","habits":{"newest":[20155,60]},"verdict":{"status":"learning","message":"`rows` in `analytics.raw` has no complete bucket yet"}}');
INSERT INTO public.messages VALUES ('trouble 1', '3d9a530ce2b39e89f4ff9c46', 'C0ADSONCALL', '2025-03-12 12:00:00', '1798744500.993775', '33113a5207792dfc925bffb1');
INSERT INTO public.messages VALUES ('ledger entry 3 in C0ADSONCALL', '53a8295d8312e937ecd124aa', 'C0ADSONCALL', '2025-03-12 12:00:00', '1798744501.027686', '08dd3c505ca4c65693c34841');
INSERT INTO public.messages VALUES ('incident 2', '6637698899447f7d5a686466', 'C0ADSONCALL', '2025-03-12 12:00:00', '1798744501.069375', '0d62749e4be029d76a2ba99a');
INSERT INTO public.messages VALUES ('ledger entry 5 in C0ADSONCALL', '67cd0b78a77ee866ff6b7b91', 'C0ADSONCALL', '2025-03-12 12:00:00', '1798744501.077808', '3ac8154a22f1966f122dba3f');
INSERT INTO public.messages VALUES ('incident 1', '96dd813eada8dc092c5e8282', 'C0ADSONCALL', '2025-03-12 12:00:00', '1798744501.018683', '6ee2ff4b9b968bacbb566a7e');
INSERT INTO public.messages VALUES ('ledger entry 8 to ads', 'b0f49724fde01b49aea43973', 'C0ADSONCALL', '2025-03-12 12:00:00', '1798744501.257012', '85508640d2423cd9ef1af601');
INSERT INTO public.messages VALUES ('ledger entry 9 to ads', '5df343019e8ce9270a7e461e', 'C0ADSONCALL', '2025-03-12 12:00:00', '1798744501.296220', 'c99932ec54eea24f2cc659cc');
INSERT INTO public.messages VALUES ('ledger entry 10 to ads', 'e63e139945e21432397e4236', 'C0ADSONCALL', '2025-03-12 12:00:00', '1798744501.345079', '8486459405c5652e9c0fa759');
INSERT INTO public.messages VALUES ('ledger entry 15 in C0ADSONCALL', 'c93ba2c42546bb72a20c7307', 'C0ADSONCALL', '2025-03-12 13:00:00', '1798744501.728022', 'ff41cdd5e31725e168157f40');
INSERT INTO public.messages VALUES ('picture 0a9eff304097b376b76eb0d9 in ledger entry 13 in C0ADSONCALL', '2258ded655e1012b109e4239', 'C0ADSONCALL', '2025-03-12 13:00:00', 'F06D536694EA30A91', NULL);
INSERT INTO public.messages VALUES ('ledger entry 13 in C0ADSONCALL', '376c21e9f8b6a92e3edbd820', 'C0ADSONCALL', '2025-03-12 13:00:00', '1798744501.664972', '0a9eff304097b376b76eb0d9');
INSERT INTO public.messages VALUES ('ledger entry 17 in C0ADSONCALL', 'c4c333c5357f3ea82236dc8c', 'C0ADSONCALL', '2025-03-12 13:00:00', '1798744502.186931', '73b32afe347973b63ca7c5fc');
INSERT INTO public.messages VALUES ('ledger entry 18 in C0ADSONCALL', 'fafdfd01c8b718c46e9c08d7', 'C0ADSONCALL', '2025-03-12 13:00:00', '1798744502.240751', 'ce62ffc3955481549256821e');
INSERT INTO public.messages VALUES ('incident 3', 'c325a96ac83d8e7c781b7a44', 'C0ADSONCALL', '2025-03-12 13:00:00', '1798744501.657554', 'd31c0d7765d2f4aade06225b');
INSERT INTO public.messages VALUES ('ledger entry 19 in C0ADSONCALL', '886e23ffdf48fca80a477f89', 'C0ADSONCALL', '2025-03-12 13:01:00', '1798744502.470140', '7b5d8adc41d9a110ba04facc');
INSERT INTO public.messages VALUES ('ledger entry 20 in C0ADSONCALL', '89fe7075a5a329f348a58789', 'C0ADSONCALL', '2025-03-12 13:01:00', '1798744502.502649', '02d7dbd0ad211191b6d5f6b3');
INSERT INTO public.messages VALUES ('ledger entry 21 in C0ADSONCALL', 'ec8325042ff9af7c067883ce', 'C0ADSONCALL', '2025-03-12 13:01:00', '1798744502.522045', '1371d07d7e52a36b07619198');
INSERT INTO public.messages VALUES ('digest ads 2025-03-12T14:00:00+00:00', '33d5f144cdbc89df5959d36b', 'C0ADSONCALL', '2025-03-12 14:00:00', '1798744502.708121', '679531ecbbd0d911dfb1e206');
INSERT INTO public.messages VALUES ('incident 4', '07a2856c109275bab8d2c472', 'C0ADSONCALL', '2025-03-12 18:00:00', '1798744503.390950', 'c5d38df59bd5a2bd3f95a935');
INSERT INTO public.messages VALUES ('ledger entry 26 in C0ADSONCALL', 'da17c09ebea0a9039d5d8006', 'C0ADSONCALL', '2025-03-12 18:00:00', '1798744503.473532', '23568e043558d97d6d20c2c8');
INSERT INTO public.messages VALUES ('picture 0a9eff304097b376b76eb0d9 in ledger entry 24 in C0ADSONCALL', '580106444f4a55ccf3e2ad44', 'C0ADSONCALL', '2025-03-12 18:00:00', 'F46C3F153A9469EFD', NULL);
INSERT INTO public.messages VALUES ('ledger entry 24 in C0ADSONCALL', '89d942e5568bc66b250244e6', 'C0ADSONCALL', '2025-03-12 18:00:00', '1798744503.400382', '0a9eff304097b376b76eb0d9');
INSERT INTO public.model_versions VALUES (1, 'analytics.raw', 'columns', '{"id":"INTEGER","item":"INTEGER","loaded_at":"TIMESTAMP"}', '2025-03-12 12:00:00');
INSERT INTO public.model_versions VALUES (2, 'analytics.stg', 'columns', '{"id":"INTEGER","item":"INTEGER","loaded_at":"TIMESTAMP"}', '2025-03-12 12:00:00');
INSERT INTO public.model_versions VALUES (3, 'analytics.fct', 'columns', '{"id":"INTEGER","item":"INTEGER","loaded_at":"TIMESTAMP"}', '2025-03-12 12:00:00');
INSERT INTO public.mutes VALUES (1, '2025-03-15 12:00:00', '{"name":"analytics.fct","is_domain":false,"interval":{"start":"2025-03-12T12:00:00Z","end":"2025-03-15T12:00:00Z"},"by":"U0ADSLEAD","reason":"moving to the new cluster"}');
INSERT INTO public.notes VALUES (1, 'consumer:board pack', '{"name":"Board pack","by":"U0BYSTANDER","at":"2025-03-12T12:00:00Z","reads":["analytics.fct"],"owners":["U0BYSTANDER"],"timezone":"Europe/Berlin"}', NULL);
INSERT INTO public.notes VALUES (2, 'remark:analytics.stg', '{"text":"The cause stayed unknown. What mended it: Rerun `hourly`.","by":"Headwater","at":"2025-03-12T13:01:00Z","incident":3}', NULL);
INSERT INTO public.requests VALUES ('a7322387e7bad384', 2, 1, '{"domain":"ads","steps":[{"kind":"owner_action","summary":"Sign off the move of 1 table, compared on terms `7dd6c8d4`","statement":null,"shown_by":null,"options":[],"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"P1D","undo":null,"is_owed":false}]}', '2025-03-15 12:00:00', NULL);
INSERT INTO public.requests VALUES ('f9abd9000d767dfe', 3, 1, '{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"48a12bd3160b2a3b1bbb0de1a027d89db7870f2d63b03632a0c5460c3e63cbcf","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]}', '2025-03-13 01:00:00', NULL);
INSERT INTO public.requests VALUES ('3b5be22c9c29e4ba', 4, 1, '{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"48a12bd3160b2a3b1bbb0de1a027d89db7870f2d63b03632a0c5460c3e63cbcf","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]}', '2025-03-13 06:00:00', NULL);
INSERT INTO public.runs VALUES ('f9abd9000d767dfe', 0, '{"id":"headwater-f9abd9000d767dfe-1","state":"succeeded","started_at":"2025-03-12T13:00:00Z","ended_at":"2025-03-12T13:00:00Z","url":"http://127.0.0.1:44771/dags/hourly/grid?dag_run_id=headwater-f9abd9000d767dfe-1","detail":null,"is_partial":false,"wants_start":false}', '{"order":{"job":"hourly","key":"headwater-f9abd9000d767dfe-1","interval":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"scope":{}},"at":"2025-03-12T13:00:00Z","serves":[{"job":"Repair","request_id":"f9abd9000d767dfe","step":0,"since":"2025-03-12T13:00:00Z"}]}');
INSERT INTO public.seen_tables VALUES ('main analytics.raw', '["id","item","loaded_at"]');
INSERT INTO public.seen_tables VALUES ('main analytics.stg', '["id","item","loaded_at"]');
INSERT INTO public.seen_tables VALUES ('main analytics.fct', '["id","item","loaded_at"]');
INSERT INTO public.step_approvals VALUES ('f9abd9000d767dfe', 0, 'U0ADSLEAD');
INSERT INTO public.troubles VALUES (1, 'ads', 'table analytics.gone', 'Table `analytics.gone` is missing from warehouse `main`, or not visible. Check its name and the role''s grants.', '["analytics.gone"]', '2025-03-12 12:00:00', NULL);
SELECT pg_catalog.setval('public.acceptances_id_seq', 1, true);
SELECT pg_catalog.setval('public.failures_id_seq', 3, true);
SELECT pg_catalog.setval('public.incidents_id_seq', 4, true);
SELECT pg_catalog.setval('public.jobs_id_seq', 56, true);
SELECT pg_catalog.setval('public.model_versions_id_seq', 3, true);
SELECT pg_catalog.setval('public.mutes_id_seq', 1, true);
SELECT pg_catalog.setval('public.notes_id_seq', 2, true);
SELECT pg_catalog.setval('public.troubles_id_seq', 1, true);
SELECT pg_catalog.setval('public.wanted_sweeps_id_seq', 1, false);
ALTER TABLE ONLY public.acceptances
    ADD CONSTRAINT acceptances_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (incident_id);
ALTER TABLE ONLY public.countersignatures
    ADD CONSTRAINT countersignatures_pkey PRIMARY KEY (request_id, role, approver);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (request_id);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.failures
    ADD CONSTRAINT failures_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.halts
    ADD CONSTRAINT halts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.headwater_version
    ADD CONSTRAINT headwater_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_key_key UNIQUE (key);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.latest_results
    ADD CONSTRAINT latest_results_pkey PRIMARY KEY (check_id);
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (check_id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.model_versions
    ADD CONSTRAINT model_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mutes
    ADD CONSTRAINT mutes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.query_time
    ADD CONSTRAINT query_time_pkey PRIMARY KEY (warehouse, day);
ALTER TABLE ONLY public.reported_jobs
    ADD CONSTRAINT reported_jobs_pkey PRIMARY KEY (job);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (request_id, step);
ALTER TABLE ONLY public.seen_tables
    ADD CONSTRAINT seen_tables_pkey PRIMARY KEY (place);
ALTER TABLE ONLY public.standings
    ADD CONSTRAINT standings_pkey PRIMARY KEY (domain, cause);
ALTER TABLE ONLY public.step_approvals
    ADD CONSTRAINT step_approvals_pkey PRIMARY KEY (request_id, step);
ALTER TABLE ONLY public.troubles
    ADD CONSTRAINT troubles_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.wanted_sweeps
    ADD CONSTRAINT wanted_sweeps_pkey PRIMARY KEY (id);
CREATE INDEX errors_by_trouble ON public.latest_results USING btree (trouble, subject, measured_at, check_id) WHERE (trouble IS NOT NULL);
CREATE INDEX ix_acceptances_subject ON public.acceptances USING btree (subject);
CREATE INDEX ix_failures_incident_id ON public.failures USING btree (incident_id);
CREATE INDEX ix_failures_subject ON public.failures USING btree (subject);
CREATE INDEX ix_incidents_closed_at ON public.incidents USING btree (closed_at);
CREATE INDEX ix_incidents_outage ON public.incidents USING btree (outage);
CREATE INDEX ix_incidents_topic ON public.incidents USING btree (topic);
CREATE INDEX ix_latest_results_status ON public.latest_results USING btree (status);
CREATE INDEX ix_latest_results_subject ON public.latest_results USING btree (subject);
CREATE INDEX ix_ledger_incident_id ON public.ledger USING btree (incident_id);
CREATE INDEX ix_memories_subject ON public.memories USING btree (subject);
CREATE INDEX ix_messages_ts ON public.messages USING btree (ts);
CREATE INDEX ix_model_versions_node ON public.model_versions USING btree (node);
CREATE INDEX ix_notes_subject ON public.notes USING btree (subject);
CREATE INDEX jobs_by_lane ON public.jobs USING btree (lane, finished_at);
CREATE INDEX jobs_by_queue ON public.jobs USING btree (finished_at, queue, due_at);
CREATE UNIQUE INDEX one_notice_per_trouble ON public.troubles USING btree (domain, cause) WHERE (closed_at IS NULL);
CREATE UNIQUE INDEX one_open_chore_per_matter ON public.incidents USING btree (topic, matter) WHERE (closed_at IS NULL);
CREATE UNIQUE INDEX one_open_incident_per_check ON public.failures USING btree (check_id) WHERE (closed_at IS NULL);
CREATE UNIQUE INDEX one_request_per_turn ON public.requests USING btree (incident_id, number);
CREATE TRIGGER ledger_refuses_change BEFORE DELETE OR UPDATE OR TRUNCATE ON public.ledger FOR EACH STATEMENT EXECUTE FUNCTION public.ledger_refuses_change();
ALTER TABLE ONLY public.countersignatures
    ADD CONSTRAINT countersignatures_request_id_fkey FOREIGN KEY (request_id) REFERENCES public.requests(id);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_request_id_fkey FOREIGN KEY (request_id) REFERENCES public.requests(id);
ALTER TABLE ONLY public.failures
    ADD CONSTRAINT failures_incident_id_fkey FOREIGN KEY (incident_id) REFERENCES public.incidents(id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_incident_id_fkey FOREIGN KEY (incident_id) REFERENCES public.incidents(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_request_id_fkey FOREIGN KEY (request_id) REFERENCES public.requests(id);
ALTER TABLE ONLY public.step_approvals
    ADD CONSTRAINT step_approvals_request_id_fkey FOREIGN KEY (request_id) REFERENCES public.requests(id);
