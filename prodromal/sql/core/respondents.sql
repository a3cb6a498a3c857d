-- One row per participant of a survey, with the household that a split must keep together.
create table respondents (
    participant_id varchar not null,
    household_id varchar not null,
    cycle varchar
);
