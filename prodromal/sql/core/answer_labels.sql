-- One row per labelled code of a survey question, the codes for no answer included.
create table answer_labels (
    variable varchar not null,
    value double not null,
    label varchar not null,
    missing varchar
);
