-- One row per value that broke its contract. None of them reaches a cohort.
create table quarantine (
    source_table varchar not null,
    file varchar not null,
    line integer not null,
    participant_id varchar,
    column_name varchar,
    value varchar,
    reason varchar not null,
    row_set_aside boolean not null
);
