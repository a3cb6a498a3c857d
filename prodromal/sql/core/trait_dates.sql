-- One row per participant and trait that the source records at visits, with the first such day.
-- A study does not know a trait before then. ADNI's traits are known from screening.
create table trait_dates (
    participant_id varchar not null,
    trait varchar not null,
    date date not null
);
