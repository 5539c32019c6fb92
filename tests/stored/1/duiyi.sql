PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE corrections (
            id INTEGER PRIMARY KEY, source_language TEXT NOT NULL, target_language TEXT NOT NULL,
            source TEXT NOT NULL, target TEXT NOT NULL, key INTEGER NOT NULL
        );
INSERT INTO "corrections" VALUES(1,'en','de','15 red cups','15 Becher',3552612310752377087);
CREATE TABLE jobs (
            id TEXT PRIMARY KEY, origin TEXT NOT NULL, fingerprint TEXT NOT NULL, title TEXT NOT NULL,
            plan TEXT NOT NULL, state TEXT NOT NULL, progress TEXT NOT NULL DEFAULT '{}',
            error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT '',
            created REAL NOT NULL, updated REAL NOT NULL
        );
INSERT INTO "jobs" VALUES('04d874ca','page','','shop.zip','{"source": "en", "targets": ["de"], "columns": ["name"], "settings": {"quality": "balanced", "cache": true, "replace": false, "encoding": "", "context": 0, "style": "", "bilingual": false}, "model_settings": {"model": "", "family": "auto", "precision": "auto", "engine": "auto", "hub": "huggingface"}, "delivers": false, "out": null, "out_is_folder": false, "report": null}','interrupted','{"model": "scripted", "engine": "scripted (none, cpu)", "total": 4, "translated": 4, "cached": 0, "skipped": 0, "flagged": 1, "characters": 45, "characters_done": 45, "files": 2, "files_read": 2, "seconds": 0.10052696500133607}','','',1.79821296808456110956e+09,1.7982129682005722523e+09);
CREATE TABLE revisions (name TEXT PRIMARY KEY, revision TEXT NOT NULL);
INSERT INTO "revisions" VALUES('corrections','8ba27ca3331f4945a4aa5ad8e6db5dab');
INSERT INTO "revisions" VALUES('terms','8eef7fc836514aef8fe6ed33b7537ca2');
CREATE TABLE terms (
            id INTEGER PRIMARY KEY, source_language TEXT NOT NULL, target_language TEXT NOT NULL,
            source TEXT NOT NULL, target TEXT NOT NULL, UNIQUE (target_language, source_language, source)
        );
INSERT INTO "terms" VALUES(1,'en','de','kettle','Kocher');
CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint);
CREATE INDEX corrections_by_key ON corrections (target_language, key);
COMMIT;
