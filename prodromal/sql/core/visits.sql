-- One row per participant and day on which a study visit took place.
create table visits (
    participant_id varchar not null,
    date date not null,
    phase varchar,
    visit_code varchar,
    nominal_month integer
);
