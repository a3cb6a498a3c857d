-- One row per line of a source file that was read but not used, with the reason.
create table set_aside (
    source_table varchar not null,
    file varchar not null,
    line integer not null,
    participant_id varchar,
    reason varchar not null
);
