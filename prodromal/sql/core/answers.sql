-- One row per participant and survey question that they were asked. A household's answer is there
-- for each of its members.
create table answers (
    participant_id varchar not null,
    variable varchar not null,
    value double,
    missing varchar,
    code double not null,
    source_file varchar not null,
    source_line integer not null
);
