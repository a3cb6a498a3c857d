-- How many participants and assessments each step of adas_mci_to_dementia excludes, and how many
-- remain. One step counts the reversions.
create view adas_mci_to_dementia_flow as
with screened_assessments as (
    select * from item_screening(stage := 'MCI')
)

select * from item_flow('screened_assessments');
