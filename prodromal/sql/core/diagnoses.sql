-- One row per participant and day with a diagnosis. Of two on one day, the more severe.
create table diagnoses (
    participant_id varchar not null,
    date date not null,
    diagnosis varchar not null,
    due_to_ad integer,
    phase varchar,
    site varchar,
    source_file varchar not null,
    source_line integer not null
);
