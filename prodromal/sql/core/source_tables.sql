-- One row per source table: its file, and what became of its rows.
create table source_tables (
    table_name varchar not null,
    file varchar not null,
    sha256 varchar not null,
    downloaded_on date,
    rows_read bigint not null,
    rows_kept bigint not null,
    rows_set_aside bigint not null,
    values_quarantined bigint not null,
    participants bigint not null
);
