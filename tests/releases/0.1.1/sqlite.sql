BEGIN TRANSACTION;
CREATE TABLE acceptances (
	id INTEGER NOT NULL, 
	check_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	acceptance TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "acceptances" VALUES(1,'{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0}','analytics.fct','{"kind":"if_worse","at":"2025-03-12T12:00:00Z","since":"2025-03-12T12:00:00Z","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"value":60.0,"message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000)","aspect":"volume","expected":null,"parts":[],"has_lapsed":false}');
CREATE TABLE alerts (
	incident_id INTEGER NOT NULL, 
	dedup_key TEXT NOT NULL, 
	domain TEXT NOT NULL, 
	call BIGINT NOT NULL, 
	sent TEXT, 
	is_refused BOOLEAN NOT NULL, 
	PRIMARY KEY (incident_id)
);
CREATE TABLE countersignatures (
	request_id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	approver TEXT NOT NULL, 
	PRIMARY KEY (request_id, role, approver), 
	FOREIGN KEY(request_id) REFERENCES requests (id)
);
CREATE TABLE decisions (
	request_id TEXT NOT NULL, 
	decision TEXT NOT NULL, 
	PRIMARY KEY (request_id), 
	FOREIGN KEY(request_id) REFERENCES requests (id)
);
INSERT INTO "decisions" VALUES('08cbb46883662d92','{"outcome":"approved","at":"2025-03-12T13:00:00Z","by":"U0ADSLEAD","mandate":null,"choice":null,"passing":[{"subject":"analytics.stg","kind":"freshness","column":null,"twin":0}]}');
CREATE TABLE documents (
	"key" TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	content BLOB NOT NULL, 
	kept_at DATETIME NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "documents" VALUES('lineage of warehouse `main`','4c286f42f2bcd3fc018dc2d33be383057a1aa28922236d7e854e971700cf2342',X'7801C554CB6E833010FC956ACF563F805B0FA8CA2155D572AB22B20593583136B58DD208F1EFDDAD116D22680E54CA0D76661FB33BD081756AA70C24704427F7B6F5F26E5BA3325B10606C293D241D70204183FA1454E1EF1D1E39AA4A4A9B80041C94612CE0BB965C076B49AFE7050438A931284BCD3B68D0056AF5D641909FE13799F23F5A1B2415AC507BD98B91C3735CA29B5EFC4819E623D2BC4CE25F68F06137278FA1EBF2226BB1BC58E65CFC3FC8AB0ADAEFF4F518BA2E2FB216CB8B6596CAA3F395B25246B193FE306B61755B4702FB963C746AD894ABA72C7D4C5F80EAA820EB69445B2C6599E3F7E286C46CB54E5FB387F533F494BB479FA3D6F9D826B896AC3A63AD9115CF70A3610623DC64185A8D56E6C09FFC46C00E9BE109F947C0C1FE0B2AD592DF','2025-03-12 12:00:00.000000');
INSERT INTO "documents" VALUES('unwatched memories','44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a',X'7801ABAE0500017500F9','2025-03-12 13:00:00.000000');
INSERT INTO "documents" VALUES('unwatched seen_tables','44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a',X'7801ABAE0500017500F9','2025-03-12 13:00:00.000000');
INSERT INTO "documents" VALUES('versions of columns in main','8d2c8200b297fca2b80c3d0a57133057348b01a4480ab7c4e762592e914a3690',X'78014B4C3537373632324E314E4B314F354C494C34494A323134010055E206E4','2025-03-12 18:00:00.000000');
CREATE TABLE failures (
	id INTEGER NOT NULL, 
	incident_id INTEGER NOT NULL, 
	check_id TEXT NOT NULL, 
	failure TEXT NOT NULL, 
	closed_at DATETIME, subject TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(incident_id) REFERENCES incidents (id)
);
INSERT INTO "failures" VALUES(1,1,'{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0}','{"result":{"check":{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0},"verdict":{"status":"fail","message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000)","value":60,"aspect":"volume","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T12:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false},"since":"2025-03-12T12:00:00Z","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"doubt":null,"mended":[]}','2025-03-12 12:00:00.000000','analytics.fct');
INSERT INTO "failures" VALUES(2,3,'{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0}','{"result":{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"since":"2025-03-12T11:00:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T13:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false},"since":"2025-03-12T11:00:59Z","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"doubt":null,"mended":[{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"pass","message":"`item` is null in 0% of 60 rows in the broken interval of `analytics.stg` (limit 1%)","value":0.0},"measured_at":"2025-03-12T13:01:00Z","fingerprint":"","deferred_since":null,"passed_before":false},{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"pass","message":"`item` is null in 0% of 120 rows in the last 24h of `analytics.stg` (limit 1%)","value":0.0},"measured_at":"2025-03-12T13:01:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}]}','2025-03-12 13:01:00.000000','analytics.stg');
INSERT INTO "failures" VALUES(3,4,'{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0}','{"result":{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T16:01:59Z","end":"2025-03-12T17:00:59.000001Z"},"since":"2025-03-12T16:01:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false},"since":"2025-03-12T16:01:59Z","broken":{"start":"2025-03-12T16:01:59Z","end":"2025-03-12T17:00:59.000001Z"},"doubt":null,"mended":[]}',NULL,'analytics.stg');
CREATE TABLE halts (
	id INTEGER NOT NULL, 
	halt TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE headwater_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT headwater_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "headwater_version" VALUES('0009');
CREATE TABLE incidents (
	id INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	domain TEXT NOT NULL, 
	diagnosis TEXT, 
	opened_at DATETIME NOT NULL, 
	closed_at DATETIME, outage INTEGER, attention TEXT, wish TEXT, topic TEXT, matter TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "incidents" VALUES(1,'closed','analytics.fct','ads','{"cause":{"kind":"unknown","table":"analytics.fct","summary":"Unknown, and nothing could be ruled out.","evidence":[{"summary":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000).","sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)","url":null}],"origin":null,"ruled_out":[],"unchecked":["What feeds `analytics.fct`: give it `reads`, or a dbt manifest."],"node":null,"fields":[]},"plan":null,"advice":"`analytics.fct` has no `rerun` job in the configuration.","proof":null,"unproven":null,"errands":[],"takes":null,"takes_longer":false,"lesson":null,"owners":[],"stakes":{},"notes":[],"falls_short":false}','2025-03-12 12:00:00.000000','2025-03-12 12:00:00.000000',NULL,'{"is_weighed":true,"last_call":"2025-03-12T12:00:00Z"}',NULL,NULL,NULL);
INSERT INTO "incidents" VALUES(2,'open','wave.first','ads','{"cause":{"kind":"migration","table":null,"summary":"1 of 1 table at parity, measured at 2025-03-12 12:00 UTC.","evidence":[{"summary":"`analytics.fct` is at parity: 60 rows against 60, the types and nulls of 3 columns, and 2 totals.","sql":"-- Run this in warehouse ''main''\nSELECT\n  COUNT(*) AS all_rows,\n  COUNT(\"id\") AS filled_1,\n  COUNT(\"item\") AS filled_2,\n  COUNT(\"loaded_at\") AS filled_3,\n  SUM(\"id\") AS total_1,\n  SUM(\"item\") AS total_2\nFROM \"warehouse\".\"analytics\".\"raw\";\n-- Run this in warehouse ''main''\nSELECT\n  COUNT(*) AS all_rows,\n  COUNT(\"id\") AS filled_1,\n  COUNT(\"item\") AS filled_2,\n  COUNT(\"loaded_at\") AS filled_3,\n  SUM(\"id\") AS total_1,\n  SUM(\"item\") AS total_2\nFROM \"warehouse\".\"analytics\".\"fct\";","url":null}],"origin":"294ab39ac5bde0e3135de8af","ruled_out":[],"unchecked":[],"node":null,"fields":[]},"plan":{"domain":"ads","steps":[{"kind":"owner_action","summary":"Sign off the move of 1 table, compared on terms `7dd6c8d4`","statement":null,"shown_by":null,"options":[],"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"P1D","undo":null,"is_owed":false}]},"advice":null,"proof":null,"unproven":null,"errands":[],"takes":null,"takes_longer":false,"lesson":null,"owners":[],"stakes":{},"notes":["At parity: `analytics.fct`, with 60 rows against 60, the types and nulls of 3 columns, and 2 totals."],"falls_short":false}','2025-03-12 12:00:00.000000',NULL,NULL,NULL,'{"by":"Headwater","tables":[],"interval":null,"reason":"","chore":{"topic":"wave.first","key":"first","title":"Wave `first`, from `main` to `main`","facts":"{\"tables\":\"311c1b5586df4fdbe07c6602\",\"proof\":\"the warehouses agree on 60 rows against 60, the types and nulls of 3 columns, and 2 totals\"}","outlasts_rejection":true},"is_found":true}','wave.first','first');
INSERT INTO "incidents" VALUES(3,'verified','analytics.stg','ads','{"cause":{"kind":"unknown","table":"analytics.stg","summary":"Unknown. Ruled out: a missing run and a stale source (the rows are wrong, not late).","evidence":[{"summary":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read).","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)","url":null},{"summary":"In `analytics.stg`, `item` is null in 34% of 58 rows from 2025-03-12 11:02 UTC, and in 0% before.","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(CASE WHEN bad = 1 THEN 1 END) AS bad_rows,\n  COALESCE(MIN(CASE WHEN bad = 1 THEN stamp END), MIN(stamp)) AS oldest,\n  COALESCE(MAX(CASE WHEN bad = 1 THEN stamp END), MAX(stamp)) AS newest\nFROM (\n  SELECT\n    CASE WHEN \"item\" IS NULL THEN 1 ELSE 0 END AS bad,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN \"loaded_at\"\n    END AS stamp,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN FLOOR(LN(GREATEST(1741785300 - EPOCH(\"loaded_at\"), 1)) * 100)\n    END AS slice\n  FROM \"warehouse\".\"analytics\".\"stg\"\n  WHERE\n    \"loaded_at\" >= CAST(''2025-02-25 13:00:00'' AS TIMESTAMP)\n) AS judged\nGROUP BY\n  slice\nORDER BY\n  oldest NULLS FIRST","url":null}],"origin":null,"ruled_out":["A missing run: that would only leave rows out.","A stale source: that would only leave rows out."],"unchecked":[],"node":null,"fields":[]},"plan":{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"a0921e2a29d155780ae6f9a55dc32f95c46dc0fef651d6ff5233d9433f6fc9b7","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]},"advice":null,"proof":null,"unproven":null,"errands":[{"summary":"Hold `export` until the data is verified","owners":["U0FINANCE"],"holds":"export","detail":null}],"takes":null,"takes_longer":true,"lesson":null,"owners":[],"stakes":{"least":"major","due":"2025-03-13T03:00:00Z","consumer":"export"},"notes":[],"falls_short":false}','2025-03-12 13:00:00.000000','2025-03-12 13:01:00.000000',NULL,'{"severity":"major","is_weighed":true,"holder":"U0ADSLEAD","is_acknowledged":true,"last_call":"2025-03-12T13:00:00Z","was_repairing":true}',NULL,NULL,NULL);
INSERT INTO "incidents" VALUES(4,'open','analytics.stg','ads','{"cause":{"kind":"unknown","table":"analytics.stg","summary":"Unknown. Ruled out: a failed run, a missing run and a stale source (the rows are wrong, not late).","evidence":[{"summary":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read).","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)","url":null},{"summary":"In `analytics.stg`, `item` is null in 51% of 59 rows from 2025-03-12 16:02 UTC, and in 0% before.","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(CASE WHEN bad = 1 THEN 1 END) AS bad_rows,\n  COALESCE(MIN(CASE WHEN bad = 1 THEN stamp END), MIN(stamp)) AS oldest,\n  COALESCE(MAX(CASE WHEN bad = 1 THEN stamp END), MAX(stamp)) AS newest\nFROM (\n  SELECT\n    CASE WHEN \"item\" IS NULL THEN 1 ELSE 0 END AS bad,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 18:05:00'' AS TIMESTAMP)\n      THEN \"loaded_at\"\n    END AS stamp,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 18:05:00'' AS TIMESTAMP)\n      THEN FLOOR(LN(GREATEST(1741803300 - EPOCH(\"loaded_at\"), 1)) * 100)\n    END AS slice\n  FROM \"warehouse\".\"analytics\".\"stg\"\n  WHERE\n    \"loaded_at\" >= CAST(''2025-02-25 18:00:00'' AS TIMESTAMP)\n) AS judged\nGROUP BY\n  slice\nORDER BY\n  oldest NULLS FIRST","url":null}],"origin":null,"ruled_out":["A failed run: the last run of `hourly` succeeded.","A missing run: that would only leave rows out.","A stale source: that would only leave rows out."],"unchecked":[],"node":null,"fields":[]},"plan":{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"a0921e2a29d155780ae6f9a55dc32f95c46dc0fef651d6ff5233d9433f6fc9b7","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]},"advice":null,"proof":null,"unproven":null,"errands":[{"summary":"Hold `export` until the data is verified","owners":["U0FINANCE"],"holds":"export","detail":null}],"takes":null,"takes_longer":true,"lesson":"Incident 3, 2025-03-12 13:01 UTC: The cause stayed unknown. What mended it: Rerun `hourly`.","owners":[],"stakes":{"least":"major","due":"2025-03-13T03:00:00Z","consumer":"export"},"notes":[],"falls_short":false}','2025-03-12 18:00:00.000000',NULL,NULL,'{"severity":"major","is_weighed":true,"last_call":"2025-03-12T18:00:00Z","is_asking":true}',NULL,NULL,NULL);
CREATE TABLE jobs (
	id INTEGER NOT NULL, 
	"key" TEXT, 
	queue TEXT NOT NULL, 
	lane TEXT, 
	body TEXT NOT NULL, 
	due_at DATETIME NOT NULL, 
	claims INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	leased_until DATETIME, 
	reserved_for TEXT, 
	finished_at DATETIME, strikes INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "jobs" VALUES(1,NULL,'sweeps','sweeps every 3600s of warehouse main','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(2,NULL,'sweeps','sweeps every 86400s of inspection wave.first','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(3,NULL,'notices','notices of trouble 1','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(4,NULL,'notices','notices of incident 1','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(5,NULL,'notices','notices of incident 1','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(6,NULL,'notices','notices of incident 2','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(7,NULL,'notices','notices of incident 2','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(8,NULL,'decisions',NULL,'{"job":"Expire","request_id":"92eb5c0adb4e9cf7"}','2025-03-15 12:00:00.000000',0,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(9,NULL,'notices','notices of incident 2','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(10,'slack 2ddd34b29e9608619912b96729d0482a987f72b967e537dff2f00f1ad90be145','decisions',NULL,'','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(11,NULL,'notices','notices of incident 1','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(12,'slack bd64b2c35c6ae871ff33d3a15a60413b184debab4957910f9495e956f02fe834','sweeps',NULL,'','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(13,'slack cb3626bf03ba10453ff6088594c603c7bd57aaa00f4820a821351cba92628df3','decisions',NULL,'','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(14,NULL,'notices','announcements to ads','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(15,NULL,'decisions',NULL,'','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(16,NULL,'decisions',NULL,'{"job":"FollowMutes"}','2025-03-15 12:00:00.000000',0,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(17,'slack 02961619b99a04cae1dacf04d3c340530585cb6e5dbcb7304edb954254808915','decisions',NULL,'','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(18,NULL,'notices','announcements to ads','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(19,NULL,'notices','notices of incident 2','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(20,'slack 1475cbb75d38db5392871181f61ab9d7f157e8c8ec620a40c59c119fa18e4722','decisions',NULL,'','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(21,NULL,'notices','announcements to ads','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(22,NULL,'notices','notices of incident 2','','2025-03-12 12:00:00.000000',1,0,NULL,NULL,'2025-03-12 12:00:00.000000',0);
INSERT INTO "jobs" VALUES(23,'sweeps every 3600s of warehouse main 2025-03-12T13:00:00+00:00','sweeps','sweeps every 3600s of warehouse main','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(24,NULL,'notices','notices of incident 3','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(25,NULL,'notices','notices of incident 3','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(26,NULL,'decisions',NULL,'{"job":"Expire","request_id":"08cbb46883662d92"}','2025-03-13 01:00:00.000000',0,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(27,NULL,'notices','notices of incident 3','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(28,'attend 3 2025-03-12 13:30:00+00:00','decisions',NULL,'','2025-03-12 13:30:00.000000',1,0,NULL,NULL,'2025-03-12 13:30:00.000000',0);
INSERT INTO "jobs" VALUES(29,NULL,'notices','notices of incident 3','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(30,NULL,'notices','picture of incident 3','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(31,'slack 7dc3de398dacc5dadf9db03ad2b269976e4e13d5c8288ee1165d52bd858d9abe','decisions','clicks on 3','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(32,NULL,'notices','notices of incident 3','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(33,'attend 3 2025-03-12 21:00:00+00:00','decisions',NULL,'{"job":"Attend","incident_id":3}','2025-03-12 21:00:00.000000',0,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(34,'slack 6862bf83c546f734e4c415629b5aa281eed763542cd44dc3f1b3e93bf647a5b3','decisions','clicks on 08cbb46883662d92','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(35,'headwater-08cbb46883662d92-1','repairs','steps of 08cbb46883662d92','','2025-03-12 13:00:10.000000',2,0,NULL,NULL,'2025-03-12 13:01:00.000000',0);
INSERT INTO "jobs" VALUES(36,NULL,'notices','notices of incident 3','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(37,NULL,'notices','notices of incident 3','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(38,NULL,'notices','notices of incident 3','','2025-03-12 13:00:00.000000',1,0,NULL,NULL,'2025-03-12 13:00:00.000000',0);
INSERT INTO "jobs" VALUES(39,NULL,'notices','notices of incident 3','','2025-03-12 13:01:00.000000',1,0,NULL,NULL,'2025-03-12 13:01:00.000000',0);
INSERT INTO "jobs" VALUES(40,NULL,'repairs',NULL,'','2025-03-12 13:01:00.000000',1,0,NULL,NULL,'2025-03-12 13:01:00.000000',0);
INSERT INTO "jobs" VALUES(41,NULL,'notices','notices of incident 3','','2025-03-12 13:01:00.000000',1,0,NULL,NULL,'2025-03-12 13:01:00.000000',0);
INSERT INTO "jobs" VALUES(42,NULL,'notices','notices of incident 3','','2025-03-12 13:01:00.000000',1,0,NULL,NULL,'2025-03-12 13:01:00.000000',0);
INSERT INTO "jobs" VALUES(43,NULL,'notices','notices of incident 3','','2025-03-12 13:01:00.000000',1,0,NULL,NULL,'2025-03-12 13:01:00.000000',0);
INSERT INTO "jobs" VALUES(44,'sweeps every 3600s of warehouse main 2025-03-12T14:00:00+00:00','sweeps','sweeps every 3600s of warehouse main','','2025-03-12 14:00:00.000000',1,0,NULL,NULL,'2025-03-12 14:00:00.000000',0);
INSERT INTO "jobs" VALUES(45,'digest ads 2025-03-12T14:00:00+00:00','notices','digests of ads','','2025-03-12 14:00:00.000000',1,0,NULL,NULL,'2025-03-12 14:00:00.000000',0);
INSERT INTO "jobs" VALUES(46,'sweeps every 3600s of warehouse main 2025-03-12T15:00:00+00:00','sweeps','sweeps every 3600s of warehouse main','','2025-03-12 15:00:00.000000',1,0,NULL,NULL,'2025-03-12 15:00:00.000000',0);
INSERT INTO "jobs" VALUES(47,'sweeps every 3600s of warehouse main 2025-03-12T16:00:00+00:00','sweeps','sweeps every 3600s of warehouse main','','2025-03-12 16:00:00.000000',1,0,NULL,NULL,'2025-03-12 16:00:00.000000',0);
INSERT INTO "jobs" VALUES(48,'sweeps every 3600s of warehouse main 2025-03-12T17:00:00+00:00','sweeps','sweeps every 3600s of warehouse main','','2025-03-12 17:00:00.000000',1,0,NULL,NULL,'2025-03-12 17:00:00.000000',0);
INSERT INTO "jobs" VALUES(49,'sweeps every 3600s of warehouse main 2025-03-12T18:00:00+00:00','sweeps','sweeps every 3600s of warehouse main','','2025-03-12 18:00:00.000000',1,0,NULL,NULL,'2025-03-12 18:00:00.000000',0);
INSERT INTO "jobs" VALUES(50,NULL,'notices','notices of incident 4','','2025-03-12 18:00:00.000000',1,0,NULL,NULL,'2025-03-12 18:00:00.000000',0);
INSERT INTO "jobs" VALUES(51,NULL,'notices','notices of incident 4','','2025-03-12 18:00:00.000000',1,0,NULL,NULL,'2025-03-12 18:00:00.000000',0);
INSERT INTO "jobs" VALUES(52,NULL,'decisions',NULL,'{"job":"Expire","request_id":"401e29ee531de013"}','2025-03-13 06:00:00.000000',0,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(53,NULL,'notices','notices of incident 4','','2025-03-12 18:00:00.000000',1,0,NULL,NULL,'2025-03-12 18:00:00.000000',0);
INSERT INTO "jobs" VALUES(54,'attend 4 2025-03-12 18:30:00+00:00','decisions',NULL,'{"job":"Attend","incident_id":4}','2025-03-12 18:30:00.000000',0,0,NULL,NULL,NULL,0);
INSERT INTO "jobs" VALUES(55,NULL,'notices','notices of incident 4','','2025-03-12 18:00:00.000000',1,0,NULL,NULL,'2025-03-12 18:00:00.000000',0);
INSERT INTO "jobs" VALUES(56,NULL,'notices','picture of incident 4','','2025-03-12 18:00:00.000000',1,0,NULL,NULL,'2025-03-12 18:00:00.000000',0);
CREATE TABLE latest_results (
	check_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	status TEXT NOT NULL, 
	result TEXT NOT NULL, measured_at DATETIME, trouble TEXT, 
	PRIMARY KEY (check_id)
);
INSERT INTO "latest_results" VALUES('{"subject":"wave.first","kind":"migration","column":null,"twin":0}','wave.first','pass','{"check":{"subject":"wave.first","kind":"migration","column":null,"twin":0},"verdict":{"status":"pass","message":"Wave `first` has 1 of 1 table at parity","value":1},"measured_at":"2025-03-12T12:00:00Z","fingerprint":"76b513e59ea024e445de17f4","deferred_since":null,"passed_before":false}','2025-03-12 12:00:00.000000',NULL);
INSERT INTO "latest_results" VALUES('{"subject":"analytics.raw","kind":"schema","column":null,"twin":0}','analytics.raw','pass','{"check":{"subject":"analytics.raw","kind":"schema","column":null,"twin":0},"verdict":{"status":"pass","message":"The schema of `analytics.raw` is as expected, with 3 columns","value":0},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"0a19112a8f23eba498e482c7","deferred_since":null,"passed_before":false}','2025-03-12 18:00:00.000000',NULL);
INSERT INTO "latest_results" VALUES('{"subject":"analytics.raw","kind":"unique","column":"id","twin":0}','analytics.raw','pass','{"check":{"subject":"analytics.raw","kind":"unique","column":"id","twin":0},"verdict":{"status":"pass","message":"`id` is repeated in 0 of 60 rows in the last 24h of `analytics.raw`","value":0},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"0a19112a8f23eba498e482c7","deferred_since":null,"passed_before":false}','2025-03-12 18:00:00.000000',NULL);
INSERT INTO "latest_results" VALUES('{"subject":"analytics.raw","kind":"metric","column":"rows","twin":0}','analytics.raw','learning','{"check":{"subject":"analytics.raw","kind":"metric","column":"rows","twin":0},"verdict":{"status":"learning","message":"`rows` in `analytics.raw` has no complete bucket yet"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"0a19112a8f23eba498e482c7","deferred_since":null,"passed_before":false}','2025-03-12 18:00:00.000000',NULL);
INSERT INTO "latest_results" VALUES('{"subject":"analytics.stg","kind":"freshness","column":null,"twin":0}','analytics.stg','pass','{"check":{"subject":"analytics.stg","kind":"freshness","column":null,"twin":0},"verdict":{"status":"pass","message":"The newest row of `analytics.stg` is 59m 1s old (limit 12h)","value":3541.0},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}','2025-03-12 18:00:00.000000',NULL);
INSERT INTO "latest_results" VALUES('{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0}','analytics.stg','fail','{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T16:01:59Z","end":"2025-03-12T17:00:59.000001Z"},"since":"2025-03-12T16:01:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}','2025-03-12 18:00:00.000000',NULL);
INSERT INTO "latest_results" VALUES('{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0}','analytics.fct','pass','{"check":{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0},"verdict":{"status":"pass","message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000) (accepted on 2025-03-12, and no worse since)","value":60,"tolerated":true},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false}','2025-03-12 18:00:00.000000',NULL);
INSERT INTO "latest_results" VALUES('{"subject":"analytics.fct","kind":"range","column":"item","twin":0}','analytics.fct','pass','{"check":{"subject":"analytics.fct","kind":"range","column":"item","twin":0},"verdict":{"status":"pass","message":"`item` is outside 0 to 500 in 0 of 60 rows in the last 24h of `analytics.fct`","value":0},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false}','2025-03-12 18:00:00.000000',NULL);
INSERT INTO "latest_results" VALUES('{"subject":"analytics.gone","kind":"row_count","column":null,"twin":0}','analytics.gone','error','{"check":{"subject":"analytics.gone","kind":"row_count","column":null,"twin":0},"verdict":{"status":"error","message":"Table `analytics.gone` is missing from warehouse `main`, or not visible. Check its name and the role''s grants.","trouble":"table analytics.gone","fault":"missing"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"d618c0b63efa99f35f0da3bb","deferred_since":null,"passed_before":false}','2025-03-12 18:00:00.000000','table analytics.gone');
CREATE TABLE ledger (
	seq INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	incident_id INTEGER, 
	body TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "ledger" VALUES(1,'2025-03-12 12:00:00.000000',1,'{"event":"Opened","result":{"check":{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0},"verdict":{"status":"fail","message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000)","value":60,"aspect":"volume","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T12:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false}}','c0919d4627d9b8d176110cd4793da8d9bff9d6cd28dbe261f97de8c178cad129');
INSERT INTO "ledger" VALUES(2,'2025-03-12 12:00:00.000000',1,'{"event":"Spread","results":[{"check":{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0},"verdict":{"status":"fail","message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000)","value":60,"aspect":"volume","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T12:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false}],"tell":["U0ADSLEAD","U0DEPUTY"]}','8a70dd8ffedc486ae140a5cfb066eda67a48b419a23da72539780cf8bc5c1d39');
INSERT INTO "ledger" VALUES(3,'2025-03-12 12:00:00.000000',1,'{"event":"Diagnosed","cause":{"kind":"unknown","table":"analytics.fct","summary":"Unknown, and nothing could be ruled out.","evidence":[{"summary":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000).","sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)","url":null}],"origin":null,"ruled_out":[],"unchecked":["What feeds `analytics.fct`: give it `reads`, or a dbt manifest."],"node":null,"fields":[]}}','703cc136350de35c501905a077cabea72d80999659471e64a423667d3bc9fcbd');
INSERT INTO "ledger" VALUES(4,'2025-03-12 12:00:00.000000',2,'{"event":"Wished","wish":{"by":"Headwater","tables":[],"interval":null,"reason":"","chore":{"topic":"wave.first","key":"first","title":"Wave `first`, from `main` to `main`","facts":"{\"tables\":\"311c1b5586df4fdbe07c6602\",\"proof\":\"the warehouses agree on 60 rows against 60, the types and nulls of 3 columns, and 2 totals\"}","outlasts_rejection":true},"is_found":true}}','703c3d59b5a61a7f83727f460cabf1e58c3e01f5a643e2c6bd82b07fc698b4e9');
INSERT INTO "ledger" VALUES(5,'2025-03-12 12:00:00.000000',2,'{"event":"Diagnosed","cause":{"kind":"migration","table":null,"summary":"1 of 1 table at parity, measured at 2025-03-12 12:00 UTC.","evidence":[{"summary":"`analytics.fct` is at parity: 60 rows against 60, the types and nulls of 3 columns, and 2 totals.","sql":"-- Run this in warehouse ''main''\nSELECT\n  COUNT(*) AS all_rows,\n  COUNT(\"id\") AS filled_1,\n  COUNT(\"item\") AS filled_2,\n  COUNT(\"loaded_at\") AS filled_3,\n  SUM(\"id\") AS total_1,\n  SUM(\"item\") AS total_2\nFROM \"warehouse\".\"analytics\".\"raw\";\n-- Run this in warehouse ''main''\nSELECT\n  COUNT(*) AS all_rows,\n  COUNT(\"id\") AS filled_1,\n  COUNT(\"item\") AS filled_2,\n  COUNT(\"loaded_at\") AS filled_3,\n  SUM(\"id\") AS total_1,\n  SUM(\"item\") AS total_2\nFROM \"warehouse\".\"analytics\".\"fct\";","url":null}],"origin":"294ab39ac5bde0e3135de8af","ruled_out":[],"unchecked":[],"node":null,"fields":[]}}','ab3cf42ace3547831cc1fa66efc6818bc04254dc282b87af0f9d9aab0b0b2ed6');
INSERT INTO "ledger" VALUES(6,'2025-03-12 12:00:00.000000',2,'{"event":"Requested","request_id":"92eb5c0adb4e9cf7","plan":{"domain":"ads","steps":[{"kind":"owner_action","summary":"Sign off the move of 1 table, compared on terms `7dd6c8d4`","statement":null,"shown_by":null,"options":[],"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"P1D","undo":null,"is_owed":false}]},"expires_at":"2025-03-15T12:00:00Z","with_card":true,"by":null,"is_unattended":false,"needs_a_person":null}','644bdddc5ff0588c9efdcb9d0e491c5a2530398ec4105e4506632e57adfdc988');
INSERT INTO "ledger" VALUES(7,'2025-03-12 12:00:00.000000',1,'{"event":"Excused","kind":"if_worse","by":"U0ADSLEAD","results":[{"check":{"subject":"analytics.fct","kind":"row_count","column":null,"twin":0},"verdict":{"status":"fail","message":"There are 60 rows in the last 24h of `analytics.fct` (expected at least 1,000)","value":60.0,"aspect":"volume","broken":{"start":"2025-03-11T12:00:00Z","end":"2025-03-12T12:00:00Z"},"sql":"SELECT\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 12:05:00'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows\nFROM \"warehouse\".\"analytics\".\"fct\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 12:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T12:00:00Z","fingerprint":"d56802a53b96309b2f39d2b9","deferred_since":null,"passed_before":false}],"closes":true,"on_host":false}','1eb306a1daacdb31f05ea7df5bb0d3234e0fc7bde5286683bdef556a474a306f');
INSERT INTO "ledger" VALUES(8,'2025-03-12 12:00:00.000000',NULL,'{"event":"Muted","mute":{"name":"analytics.fct","is_domain":false,"interval":{"start":"2025-03-12T12:00:00Z","end":"2025-03-15T12:00:00Z"},"by":"U0ADSLEAD","reason":"moving to the new cluster"}}','fa42ee98b456dbcbcacdf9e5e2d3153dc52f75395bbc21b8b883fbf13dbc77f8');
INSERT INTO "ledger" VALUES(9,'2025-03-12 12:00:00.000000',NULL,'{"event":"Halted","by":"U0DATAHEAD","reason":"a drill","admins":["U0DATAHEAD"],"on_host":false}','3cd80745023a86450ae4e67b4920b4201e61e1811f09f02f68642f146dd8fc42');
INSERT INTO "ledger" VALUES(10,'2025-03-12 12:00:00.000000',NULL,'{"event":"Resumed","by":"U0DATAHEAD"}','48f0d633d94af544ddf272ccc7c15f754f3ebb282578cb7a0a7a377505c3a4a3');
INSERT INTO "ledger" VALUES(11,'2025-03-12 13:00:00.000000',3,'{"event":"Opened","result":{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"since":"2025-03-12T11:00:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T13:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}}','fff6ece05fcd319beeae86ed8f70fc04cab783766ce8045dae0d09182ebe90b6');
INSERT INTO "ledger" VALUES(12,'2025-03-12 13:00:00.000000',3,'{"event":"Spread","results":[{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"since":"2025-03-12T11:00:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T13:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}],"tell":["U0ADSLEAD","U0DEPUTY","U0FINANCE"]}','8055fb5643af1449dc449f1e0630893d4a609ab5c0bb157b1b62783f8bc72a14');
INSERT INTO "ledger" VALUES(13,'2025-03-12 13:00:00.000000',3,'{"event":"Diagnosed","cause":{"kind":"unknown","table":"analytics.stg","summary":"Unknown. Ruled out: a missing run and a stale source (the rows are wrong, not late).","evidence":[{"summary":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read).","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)","url":null},{"summary":"In `analytics.stg`, `item` is null in 34% of 58 rows from 2025-03-12 11:02 UTC, and in 0% before.","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(CASE WHEN bad = 1 THEN 1 END) AS bad_rows,\n  COALESCE(MIN(CASE WHEN bad = 1 THEN stamp END), MIN(stamp)) AS oldest,\n  COALESCE(MAX(CASE WHEN bad = 1 THEN stamp END), MAX(stamp)) AS newest\nFROM (\n  SELECT\n    CASE WHEN \"item\" IS NULL THEN 1 ELSE 0 END AS bad,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN \"loaded_at\"\n    END AS stamp,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN FLOOR(LN(GREATEST(1741785300 - EPOCH(\"loaded_at\"), 1)) * 100)\n    END AS slice\n  FROM \"warehouse\".\"analytics\".\"stg\"\n  WHERE\n    \"loaded_at\" >= CAST(''2025-02-25 13:00:00'' AS TIMESTAMP)\n) AS judged\nGROUP BY\n  slice\nORDER BY\n  oldest NULLS FIRST","url":null}],"origin":null,"ruled_out":["A missing run: that would only leave rows out.","A stale source: that would only leave rows out."],"unchecked":[],"node":null,"fields":[]}}','9eb29c37977b795208b7ea3748af1c33057fb2186fd07be2ac6a2e81a26b2af5');
INSERT INTO "ledger" VALUES(14,'2025-03-12 13:00:00.000000',3,'{"event":"Requested","request_id":"08cbb46883662d92","plan":{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"a0921e2a29d155780ae6f9a55dc32f95c46dc0fef651d6ff5233d9433f6fc9b7","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]},"expires_at":"2025-03-13T01:00:00Z","with_card":true,"by":null,"is_unattended":false,"needs_a_person":null}','a329f582b5e948290d54cd3242346f2102076207dd0fdad8220989bdc15a75e5');
INSERT INTO "ledger" VALUES(15,'2025-03-12 13:00:00.000000',3,'{"event":"ErrandsAsked","errands":[{"summary":"Hold `export` until the data is verified","owners":["U0FINANCE"],"holds":"export","detail":null}]}','820f659eac7ed20352142fda4308809a19e34889abf8382cf8c24074521731ca');
INSERT INTO "ledger" VALUES(16,'2025-03-12 13:00:00.000000',3,'{"event":"Acknowledged","by":"U0ADSLEAD"}','928535ceb5fe6133eea9287f923c5bb847495cb48ada0778bfc074f519de99ee');
INSERT INTO "ledger" VALUES(17,'2025-03-12 13:00:00.000000',3,'{"event":"Approved","request_id":"08cbb46883662d92","by":"U0ADSLEAD","plan":{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"a0921e2a29d155780ae6f9a55dc32f95c46dc0fef651d6ff5233d9433f6fc9b7","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]},"plan_hash":"32f142a2a2154e5e4cf04c429ee2a6df6e49da5a6deff9da4e82680069696bf1","cause":{"kind":"unknown","table":"analytics.stg","summary":"Unknown. Ruled out: a missing run and a stale source (the rows are wrong, not late).","evidence":[{"summary":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read).","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)","url":null},{"summary":"In `analytics.stg`, `item` is null in 34% of 58 rows from 2025-03-12 11:02 UTC, and in 0% before.","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(CASE WHEN bad = 1 THEN 1 END) AS bad_rows,\n  COALESCE(MIN(CASE WHEN bad = 1 THEN stamp END), MIN(stamp)) AS oldest,\n  COALESCE(MAX(CASE WHEN bad = 1 THEN stamp END), MAX(stamp)) AS newest\nFROM (\n  SELECT\n    CASE WHEN \"item\" IS NULL THEN 1 ELSE 0 END AS bad,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN \"loaded_at\"\n    END AS stamp,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 13:05:00'' AS TIMESTAMP)\n      THEN FLOOR(LN(GREATEST(1741785300 - EPOCH(\"loaded_at\"), 1)) * 100)\n    END AS slice\n  FROM \"warehouse\".\"analytics\".\"stg\"\n  WHERE\n    \"loaded_at\" >= CAST(''2025-02-25 13:00:00'' AS TIMESTAMP)\n) AS judged\nGROUP BY\n  slice\nORDER BY\n  oldest NULLS FIRST","url":null}],"origin":null,"ruled_out":["A missing run: that would only leave rows out.","A stale source: that would only leave rows out."],"unchecked":[],"node":null,"fields":[]},"on_host":false,"steps":[],"proof":null,"mandate":null,"choice":null}','7135391cd97e84c413ac806573ac3e7f0ad5e4f33cfb4dab201d96869e5c4287');
INSERT INTO "ledger" VALUES(18,'2025-03-12 13:00:00.000000',3,'{"event":"RunStarted","step":{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"a0921e2a29d155780ae6f9a55dc32f95c46dc0fef651d6ff5233d9433f6fc9b7","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false},"run":{"id":"headwater-08cbb46883662d92-1","state":"active","started_at":null,"ended_at":null,"url":"http://127.0.0.1:57939/dags/hourly/grid?dag_run_id=headwater-08cbb46883662d92-1","detail":null,"is_partial":false,"wants_start":false},"interval":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"shared_with":[]}','b253a63ca85d47a0ca5740d58903510668f2adb0fd16a0356596ad2a7bc73ef3');
INSERT INTO "ledger" VALUES(19,'2025-03-12 13:01:00.000000',3,'{"event":"RunEnded","step":{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"a0921e2a29d155780ae6f9a55dc32f95c46dc0fef651d6ff5233d9433f6fc9b7","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false},"run":{"id":"headwater-08cbb46883662d92-1","state":"succeeded","started_at":"2025-03-12T13:00:00Z","ended_at":"2025-03-12T13:00:00Z","url":"http://127.0.0.1:57939/dags/hourly/grid?dag_run_id=headwater-08cbb46883662d92-1","detail":null,"is_partial":false,"wants_start":false},"tell":[]}','7eb57f530d2ae196971239125c155a1468037c6e7358cb7d5ed257941fcb19b5');
INSERT INTO "ledger" VALUES(20,'2025-03-12 13:01:00.000000',3,'{"event":"Verified","failures":[{"result":{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 33% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 120 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"since":"2025-03-12T11:00:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 11:00:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 11:59:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 13:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T13:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false},"since":"2025-03-12T11:00:59Z","broken":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"doubt":null,"mended":[{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"pass","message":"`item` is null in 0% of 60 rows in the broken interval of `analytics.stg` (limit 1%)","value":0.0},"measured_at":"2025-03-12T13:01:00Z","fingerprint":"","deferred_since":null,"passed_before":false},{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"pass","message":"`item` is null in 0% of 120 rows in the last 24h of `analytics.stg` (limit 1%)","value":0.0},"measured_at":"2025-03-12T13:01:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}]}],"others":[{"check":{"subject":"analytics.stg","kind":"freshness","column":null,"twin":0},"verdict":{"status":"pass","message":"The newest row of `analytics.stg` is 1h 1m old (limit 12h)","value":3661.0},"measured_at":"2025-03-12T13:01:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}],"backfilled":[],"more_passed":{}}','f6502de7c6a123db2a17fed7f4b34393b89b92346752c08d1c5502bf9c523c8d');
INSERT INTO "ledger" VALUES(21,'2025-03-12 13:01:00.000000',3,'{"event":"Released","errands":[{"summary":"Hold `export` until the data is verified","owners":["U0FINANCE"],"holds":"export","detail":null}],"is_verified":true}','549b7540689701ed575814f35f0e441b9407f43acef49552d2a9a53c6348554d');
INSERT INTO "ledger" VALUES(22,'2025-03-12 18:00:00.000000',4,'{"event":"Opened","result":{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T16:01:59Z","end":"2025-03-12T17:00:59.000001Z"},"since":"2025-03-12T16:01:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}}','b04d60e28cb8bec46721d769d33563f9ff7eeee40881f541e369b17106121e99');
INSERT INTO "ledger" VALUES(23,'2025-03-12 18:00:00.000000',4,'{"event":"Spread","results":[{"check":{"subject":"analytics.stg","kind":"null_rate","column":"item","twin":0},"verdict":{"status":"fail","message":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read)","value":0.16666666666666666,"aspect":"content","broken":{"start":"2025-03-12T16:01:59Z","end":"2025-03-12T17:00:59.000001Z"},"since":"2025-03-12T16:01:59Z","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)"},"measured_at":"2025-03-12T18:00:00Z","fingerprint":"13c65074eabb838b953ea249","deferred_since":null,"passed_before":false}],"tell":["U0ADSLEAD","U0DEPUTY","U0FINANCE"]}','4d35c6880a59b31b3828e865310e62871fbda2d441ad4ff754f38d011d72b0d5');
INSERT INTO "ledger" VALUES(24,'2025-03-12 18:00:00.000000',4,'{"event":"Diagnosed","cause":{"kind":"unknown","table":"analytics.stg","summary":"Unknown. Ruled out: a failed run, a missing run and a stale source (the rows are wrong, not late).","evidence":[{"summary":"`item` is null in 50% of the newest 60 rows of `analytics.stg` (limit 1%; 17% of all 180 read).","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(*) - COUNT(\"item\") AS null_rows,\n  COUNT(\n    CASE\n      WHEN \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n      AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      THEN 1\n    END\n  ) AS all_rows_while_broken,\n  COUNT(\n    CASE\n      WHEN \"item\" IS NULL\n      AND (\n        \"loaded_at\" >= CAST(''2025-03-12 16:01:59'' AS TIMESTAMP)\n        AND \"loaded_at\" < CAST(''2025-03-12 17:00:59.000001'' AS TIMESTAMP)\n      )\n      THEN 1\n    END\n  ) AS null_rows_while_broken\nFROM \"warehouse\".\"analytics\".\"stg\"\nWHERE\n  \"loaded_at\" >= CAST(''2025-03-11 18:00:00'' AS TIMESTAMP)","url":null},{"summary":"In `analytics.stg`, `item` is null in 51% of 59 rows from 2025-03-12 16:02 UTC, and in 0% before.","sql":"SELECT\n  COUNT(*) AS all_rows,\n  COUNT(CASE WHEN bad = 1 THEN 1 END) AS bad_rows,\n  COALESCE(MIN(CASE WHEN bad = 1 THEN stamp END), MIN(stamp)) AS oldest,\n  COALESCE(MAX(CASE WHEN bad = 1 THEN stamp END), MAX(stamp)) AS newest\nFROM (\n  SELECT\n    CASE WHEN \"item\" IS NULL THEN 1 ELSE 0 END AS bad,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 18:05:00'' AS TIMESTAMP)\n      THEN \"loaded_at\"\n    END AS stamp,\n    CASE\n      WHEN \"loaded_at\" BETWEEN CAST(''1900-01-02 00:00:00'' AS TIMESTAMP) AND CAST(''2025-03-12 18:05:00'' AS TIMESTAMP)\n      THEN FLOOR(LN(GREATEST(1741803300 - EPOCH(\"loaded_at\"), 1)) * 100)\n    END AS slice\n  FROM \"warehouse\".\"analytics\".\"stg\"\n  WHERE\n    \"loaded_at\" >= CAST(''2025-02-25 18:00:00'' AS TIMESTAMP)\n) AS judged\nGROUP BY\n  slice\nORDER BY\n  oldest NULLS FIRST","url":null}],"origin":null,"ruled_out":["A failed run: the last run of `hourly` succeeded.","A missing run: that would only leave rows out.","A stale source: that would only leave rows out."],"unchecked":[],"node":null,"fields":[]}}','bcbe446bfd45eb53faa32d74e7a2e01f5167fa357231274b9c7b633da211a013');
INSERT INTO "ledger" VALUES(25,'2025-03-12 18:00:00.000000',4,'{"event":"Requested","request_id":"401e29ee531de013","plan":{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"a0921e2a29d155780ae6f9a55dc32f95c46dc0fef651d6ff5233d9433f6fc9b7","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]},"expires_at":"2025-03-13T06:00:00Z","with_card":true,"by":null,"is_unattended":false,"needs_a_person":null}','2ecf6c7414442a13c4c44e93c56cc56e7d44837df7faab3cc79acf6871b405c8');
INSERT INTO "ledger" VALUES(26,'2025-03-12 18:00:00.000000',4,'{"event":"ErrandsAsked","errands":[{"summary":"Hold `export` until the data is verified","owners":["U0FINANCE"],"holds":"export","detail":null}]}','2a31d6183e67be23409a1df5e23dec696002ccccb4321d134040eb994a6133ab');
CREATE TABLE ledger_head (
	seq BIGINT NOT NULL, 
	hash TEXT NOT NULL
);
INSERT INTO "ledger_head" VALUES(26,'2a31d6183e67be23409a1df5e23dec696002ccccb4321d134040eb994a6133ab');
CREATE TABLE memories (
	check_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	memory TEXT NOT NULL, 
	PRIMARY KEY (check_id)
);
INSERT INTO "memories" VALUES('{"subject":"analytics.raw","kind":"schema","column":null,"twin":0}','analytics.raw','{"agreed":{"columns":{"id":"INTEGER","item":"INTEGER","loaded_at":"TIMESTAMP"},"creation":null},"seen":{"columns":{"id":"INTEGER","item":"INTEGER","loaded_at":"TIMESTAMP"},"creation":null},"seen_since":"2025-03-12T12:00:00Z","heard":null,"overruled":null,"warnings":[]}');
INSERT INTO "memories" VALUES('{"subject":"analytics.raw","kind":"metric","column":"rows","twin":0}','analytics.raw','{"settings":"2c4e3e6a1c29deeaf091375f","frontier":20155,"newest_row":"2025-03-12T10:59:59.000001Z","habits":{"newest":[20155,60]},"verdict":{"status":"learning","message":"`rows` in `analytics.raw` has no complete bucket yet"}}');
CREATE TABLE messages (
	"key" TEXT NOT NULL, 
	marker TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	attempted_at DATETIME NOT NULL, 
	ts TEXT, 
	fingerprint TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "messages" VALUES('trouble 1','5e5c16dd561c28ab6adfceb6','C0ADSONCALL','2025-03-12 12:00:00.000000','1798744496.776316','33113a5207792dfc925bffb1');
INSERT INTO "messages" VALUES('incident 1','d02cac789644461544b3dcc2','C0ADSONCALL','2025-03-12 12:00:00.000000','1798744496.790443','6ee2ff4b9b968bacbb566a7e');
INSERT INTO "messages" VALUES('ledger entry 3 in C0ADSONCALL','b1e8882456a28acf1df92056','C0ADSONCALL','2025-03-12 12:00:00.000000','1798744496.795793','08dd3c505ca4c65693c34841');
INSERT INTO "messages" VALUES('incident 2','7d34b62518553924e8575bff','C0ADSONCALL','2025-03-12 12:00:00.000000','1798744496.810776','df42d4421fa6dbd2925c454d');
INSERT INTO "messages" VALUES('ledger entry 5 in C0ADSONCALL','231db250478d3b207db2160f','C0ADSONCALL','2025-03-12 12:00:00.000000','1798744496.814751','3ac8154a22f1966f122dba3f');
INSERT INTO "messages" VALUES('ledger entry 8 to ads','bc271dcdb5aa0b91cf4acb58','C0ADSONCALL','2025-03-12 12:00:00.000000','1798744496.905980','85508640d2423cd9ef1af601');
INSERT INTO "messages" VALUES('ledger entry 9 to ads','66a85bf4eda53b4cb19706b0','C0ADSONCALL','2025-03-12 12:00:00.000000','1798744496.927137','c99932ec54eea24f2cc659cc');
INSERT INTO "messages" VALUES('ledger entry 10 to ads','feffc73e222c2c220e86ff6e','C0ADSONCALL','2025-03-12 12:00:00.000000','1798744496.950899','8486459405c5652e9c0fa759');
INSERT INTO "messages" VALUES('incident 3','7773c0980682af0692b11793','C0ADSONCALL','2025-03-12 13:00:00.000000','1798744497.185477','d31c0d7765d2f4aade06225b');
INSERT INTO "messages" VALUES('ledger entry 13 in C0ADSONCALL','e611cca4114bf1afed41588b','C0ADSONCALL','2025-03-12 13:00:00.000000','1798744497.190319','0a9eff304097b376b76eb0d9');
INSERT INTO "messages" VALUES('ledger entry 15 in C0ADSONCALL','ec6c70c60d95562177e4867f','C0ADSONCALL','2025-03-12 13:00:00.000000','1798744497.215925','ff41cdd5e31725e168157f40');
INSERT INTO "messages" VALUES('picture 0a9eff304097b376b76eb0d9 in ledger entry 13 in C0ADSONCALL','e69e2573fb008afe157f8b47','C0ADSONCALL','2025-03-12 13:00:00.000000','F50F7F460D0173126',NULL);
INSERT INTO "messages" VALUES('ledger entry 17 in C0ADSONCALL','6d810b89d7c1211ca849ea38','C0ADSONCALL','2025-03-12 13:00:00.000000','1798744497.477056','73b32afe347973b63ca7c5fc');
INSERT INTO "messages" VALUES('ledger entry 18 in C0ADSONCALL','ba08eeb74e72feb5ab673382','C0ADSONCALL','2025-03-12 13:00:00.000000','1798744497.495154','a970abf596ef8ff8e06c6536');
INSERT INTO "messages" VALUES('ledger entry 19 in C0ADSONCALL','58ff99080f9c20a72d10d858','C0ADSONCALL','2025-03-12 13:01:00.000000','1798744497.611026','4c65a7c5b7237cbdd5c7e9f1');
INSERT INTO "messages" VALUES('ledger entry 20 in C0ADSONCALL','9dd8343c4386c33edc62eaf4','C0ADSONCALL','2025-03-12 13:01:00.000000','1798744497.627006','7124facebeea90a6dc0b782b');
INSERT INTO "messages" VALUES('ledger entry 21 in C0ADSONCALL','aa34f9b3ed5233a572d3c816','C0ADSONCALL','2025-03-12 13:01:00.000000','1798744497.634978','1371d07d7e52a36b07619198');
INSERT INTO "messages" VALUES('digest ads 2025-03-12T14:00:00+00:00','50360738e34670f075a20b72','C0ADSONCALL','2025-03-12 14:00:00.000000','1798744497.747814','15c4a2dd1bb5ca0641995dc4');
INSERT INTO "messages" VALUES('incident 4','d3937085ef8afabab4740ee7','C0ADSONCALL','2025-03-12 18:00:00.000000','1798744498.225803','489d57e8025a26456e99455b');
INSERT INTO "messages" VALUES('ledger entry 24 in C0ADSONCALL','931d3c366343bae7e6553eca','C0ADSONCALL','2025-03-12 18:00:00.000000','1798744498.232865','0a9eff304097b376b76eb0d9');
INSERT INTO "messages" VALUES('ledger entry 26 in C0ADSONCALL','757ad02b1b1125249883a998','C0ADSONCALL','2025-03-12 18:00:00.000000','1798744498.268507','23568e043558d97d6d20c2c8');
INSERT INTO "messages" VALUES('picture 0a9eff304097b376b76eb0d9 in ledger entry 24 in C0ADSONCALL','b9dc55557c7e09f9b2bfb1bb','C0ADSONCALL','2025-03-12 18:00:00.000000','F2B05EA3759CDB33A',NULL);
CREATE TABLE model_versions (
	id INTEGER NOT NULL, 
	node TEXT NOT NULL, 
	aspect TEXT NOT NULL, 
	state TEXT NOT NULL, 
	seen_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "model_versions" VALUES(1,'analytics.raw','columns','{"id":"INTEGER","item":"INTEGER","loaded_at":"TIMESTAMP"}','2025-03-12 12:00:00.000000');
INSERT INTO "model_versions" VALUES(2,'analytics.stg','columns','{"id":"INTEGER","item":"INTEGER","loaded_at":"TIMESTAMP"}','2025-03-12 12:00:00.000000');
INSERT INTO "model_versions" VALUES(3,'analytics.fct','columns','{"id":"INTEGER","item":"INTEGER","loaded_at":"TIMESTAMP"}','2025-03-12 12:00:00.000000');
CREATE TABLE mutes (
	id INTEGER NOT NULL, 
	ends_at DATETIME NOT NULL, 
	mute TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "mutes" VALUES(1,'2025-03-15 12:00:00.000000','{"name":"analytics.fct","is_domain":false,"interval":{"start":"2025-03-12T12:00:00Z","end":"2025-03-15T12:00:00Z"},"by":"U0ADSLEAD","reason":"moving to the new cluster"}');
CREATE TABLE notes (
	id INTEGER NOT NULL, 
	subject TEXT NOT NULL, 
	note TEXT NOT NULL, 
	removed_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "notes" VALUES(1,'consumer:board pack','{"name":"Board pack","by":"U0BYSTANDER","at":"2025-03-12T12:00:00Z","reads":["analytics.fct"],"owners":["U0BYSTANDER"],"timezone":"Europe/Berlin"}',NULL);
INSERT INTO "notes" VALUES(2,'remark:analytics.stg','{"text":"The cause stayed unknown. What mended it: Rerun `hourly`.","by":"Headwater","at":"2025-03-12T13:01:00Z","incident":3}',NULL);
CREATE TABLE query_time (
	warehouse TEXT NOT NULL, 
	day TEXT NOT NULL, 
	seconds FLOAT NOT NULL, 
	PRIMARY KEY (warehouse, day)
);
CREATE TABLE reported_jobs (
	job TEXT NOT NULL, 
	report TEXT NOT NULL, 
	changed_at DATETIME NOT NULL, 
	PRIMARY KEY (job)
);
CREATE TABLE requests (
	id TEXT NOT NULL, 
	incident_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	"plan" TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, asked_by TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(incident_id) REFERENCES incidents (id)
);
INSERT INTO "requests" VALUES('92eb5c0adb4e9cf7',2,1,'{"domain":"ads","steps":[{"kind":"owner_action","summary":"Sign off the move of 1 table, compared on terms `7dd6c8d4`","statement":null,"shown_by":null,"options":[],"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"P1D","undo":null,"is_owed":false}]}','2025-03-15 12:00:00.000000',NULL);
INSERT INTO "requests" VALUES('08cbb46883662d92',3,1,'{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"a0921e2a29d155780ae6f9a55dc32f95c46dc0fef651d6ff5233d9433f6fc9b7","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]}','2025-03-13 01:00:00.000000',NULL);
INSERT INTO "requests" VALUES('401e29ee531de013',4,1,'{"domain":"ads","steps":[{"kind":"rerun","orchestrator":"airflow","job":"hourly","target":"a0921e2a29d155780ae6f9a55dc32f95c46dc0fef651d6ff5233d9433f6fc9b7","scope":{},"undo_job":null,"builds":[],"others":[],"is_backfill":false,"mends":["analytics.stg"],"appends":false,"approvers":["U0ADSLEAD","U0DEPUTY"],"deadline":"PT7200S","undo":null,"is_owed":false}]}','2025-03-13 06:00:00.000000',NULL);
CREATE TABLE runs (
	request_id TEXT NOT NULL, 
	step INTEGER NOT NULL, 
	run TEXT, sent TEXT, 
	PRIMARY KEY (request_id, step), 
	FOREIGN KEY(request_id) REFERENCES requests (id)
);
INSERT INTO "runs" VALUES('08cbb46883662d92',0,'{"id":"headwater-08cbb46883662d92-1","state":"succeeded","started_at":"2025-03-12T13:00:00Z","ended_at":"2025-03-12T13:00:00Z","url":"http://127.0.0.1:57939/dags/hourly/grid?dag_run_id=headwater-08cbb46883662d92-1","detail":null,"is_partial":false,"wants_start":false}','{"order":{"job":"hourly","key":"headwater-08cbb46883662d92-1","interval":{"start":"2025-03-12T11:00:59Z","end":"2025-03-12T11:59:59.000001Z"},"scope":{}},"at":"2025-03-12T13:00:00Z","serves":[{"job":"Repair","request_id":"08cbb46883662d92","step":0,"since":"2025-03-12T13:00:00Z"}]}');
CREATE TABLE seen_tables (
	place TEXT NOT NULL, 
	column_names TEXT NOT NULL, 
	PRIMARY KEY (place)
);
INSERT INTO "seen_tables" VALUES('main analytics.raw','["id","item","loaded_at"]');
INSERT INTO "seen_tables" VALUES('main analytics.stg','["id","item","loaded_at"]');
INSERT INTO "seen_tables" VALUES('main analytics.fct','["id","item","loaded_at"]');
CREATE TABLE standings (
	domain TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	standing TEXT NOT NULL, 
	PRIMARY KEY (domain, cause)
);
CREATE TABLE step_approvals (
	request_id TEXT NOT NULL, 
	step INTEGER NOT NULL, 
	approver TEXT NOT NULL, 
	PRIMARY KEY (request_id, step), 
	FOREIGN KEY(request_id) REFERENCES requests (id)
);
INSERT INTO "step_approvals" VALUES('08cbb46883662d92',0,'U0ADSLEAD');
CREATE TABLE troubles (
	id INTEGER NOT NULL, 
	domain TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	message TEXT NOT NULL, 
	subjects TEXT NOT NULL, 
	opened_at DATETIME NOT NULL, 
	closed_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "troubles" VALUES(1,'ads','table analytics.gone','Table `analytics.gone` is missing from warehouse `main`, or not visible. Check its name and the role''s grants.','["analytics.gone"]','2025-03-12 12:00:00.000000',NULL);
CREATE TABLE wanted_sweeps (
	id INTEGER NOT NULL, 
	subject TEXT NOT NULL, 
	asked_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX jobs_by_lane ON jobs (lane, finished_at);
CREATE INDEX jobs_by_queue ON jobs (finished_at, queue, due_at);
CREATE INDEX ix_ledger_incident_id ON ledger (incident_id);
CREATE TRIGGER ledger_refuses_update BEFORE update ON ledger BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER ledger_refuses_delete BEFORE delete ON ledger BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE INDEX ix_latest_results_status ON latest_results (status);
CREATE INDEX ix_latest_results_subject ON latest_results (subject);
CREATE INDEX ix_memories_subject ON memories (subject);
CREATE INDEX ix_acceptances_subject ON acceptances (subject);
CREATE INDEX ix_incidents_closed_at ON incidents (closed_at);
CREATE UNIQUE INDEX one_open_incident_per_check ON failures (check_id) WHERE closed_at IS NULL;
CREATE INDEX ix_failures_incident_id ON failures (incident_id);
CREATE UNIQUE INDEX one_request_per_turn ON requests (incident_id, number);
CREATE UNIQUE INDEX one_notice_per_trouble ON troubles (domain, cause) WHERE closed_at IS NULL;
CREATE INDEX ix_notes_subject ON notes (subject);
CREATE INDEX ix_model_versions_node ON model_versions (node);
CREATE INDEX ix_incidents_outage ON incidents (outage);
CREATE UNIQUE INDEX one_open_chore_per_matter ON incidents (topic, matter) WHERE closed_at IS NULL;
CREATE INDEX ix_failures_subject ON failures (subject);
CREATE INDEX ix_incidents_topic ON incidents (topic);
CREATE INDEX ix_messages_ts ON messages (ts);
CREATE INDEX errors_by_trouble ON latest_results (trouble, subject, measured_at, check_id) WHERE trouble IS NOT NULL;
COMMIT;
