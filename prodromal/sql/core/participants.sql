-- One row per participant, with the traits that do not change.
create table participants (
    participant_id varchar not null,
    female integer,
    education double,
    birth_date date,
    apoe4 integer,
    race varchar,
    ethnicity varchar,
    site varchar,
    phase varchar
);
