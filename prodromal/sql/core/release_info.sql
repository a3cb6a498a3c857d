-- One row that describes this release.
create table release_info (
    release_id varchar not null,
    created_at timestamp not null,
    source varchar not null,
    simulated boolean not null,
    nominal_dates boolean not null,
    format_version integer not null,
    prodromal_version varchar not null
);
