-- Both databases run this text. Times are Unix milliseconds.
-- A released migration never changes: add the next one.

CREATE TABLE deliveries (
    id          TEXT PRIMARY KEY,
    received_at BIGINT NOT NULL
);
CREATE INDEX deliveries_by_age ON deliveries (received_at);

-- One row for each thing that waits for a run or is in one.
CREATE TABLE tasks (
    name       TEXT PRIMARY KEY,
    payload    TEXT NOT NULL,
    weak       BOOLEAN NOT NULL,
    state      TEXT NOT NULL,
    events     BIGINT NOT NULL,
    interrupts BIGINT NOT NULL,
    attempts   BIGINT NOT NULL,
    job_id     BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE presses (
    repository_id BIGINT NOT NULL,
    number        BIGINT NOT NULL,
    id            BIGINT NOT NULL,
    press         TEXT NOT NULL,
    received_at   BIGINT NOT NULL,
    PRIMARY KEY (repository_id, number, id)
);

CREATE TABLE audits (
    id            TEXT PRIMARY KEY,
    repository_id BIGINT NOT NULL,
    repository    TEXT NOT NULL,
    record_gzip   BYTEA NOT NULL,
    saved_at      BIGINT NOT NULL
);
CREATE INDEX audits_by_age ON audits (saved_at);

CREATE TABLE spend (
    installation_id BIGINT NOT NULL,
    day             BIGINT NOT NULL,
    tokens          BIGINT NOT NULL,
    PRIMARY KEY (installation_id, day)
);

CREATE TABLE caught_up (
    id    BIGINT PRIMARY KEY,
    until BIGINT NOT NULL
);

CREATE TABLE replies (
    task     TEXT NOT NULL,
    prompt   TEXT NOT NULL,
    run      TEXT NOT NULL,
    reply    BYTEA NOT NULL,
    saved_at BIGINT NOT NULL,
    PRIMARY KEY (task, prompt)
);
