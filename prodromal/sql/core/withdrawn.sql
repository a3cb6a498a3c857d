-- One row per participant whose rows are left out of every table.
create table withdrawn (
    participant_id varchar not null,
    reason varchar not null
);
