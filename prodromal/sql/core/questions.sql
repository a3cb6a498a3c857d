-- One row per variable of a survey.
create table questions (
    variable varchar not null,
    label varchar not null,
    domain varchar not null,
    domain_label varchar not null,
    kind varchar not null,
    role varchar not null,
    source_table varchar not null,
    participants bigint not null
);
