-- One row per variable that has at least one measurement.
create table variables (
    variable varchar not null,
    label varchar not null,
    unit varchar,
    source_table varchar not null,
    measurements bigint not null,
    participants bigint not null
);
