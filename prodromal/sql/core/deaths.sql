-- One row per participant known to have died. No source table is a complete register of deaths.
create table deaths (
    participant_id varchar not null,
    death_date date,
    known_to varchar not null,
    source_file varchar not null,
    source_line integer not null
);
