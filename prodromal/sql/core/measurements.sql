-- One row per participant, day and variable that has a value.
create table measurements (
    participant_id varchar not null,
    date date not null,
    variable varchar not null,
    value double not null,
    phase varchar,
    site varchar,
    batch varchar,
    assay_limit varchar,
    source_file varchar not null,
    source_line integer not null
);
