-- Everyone whom the survey's first table lists.
insert into respondents by name
select distinct
    survey_rows.participant_id,
    survey_rows.household_id,
    nullif(survey_tables.cycle, '') as cycle
from survey_rows
inner join survey_tables on survey_rows.source_table = survey_tables.source_table
where survey_tables.is_census
order by length(survey_rows.participant_id), survey_rows.participant_id;
