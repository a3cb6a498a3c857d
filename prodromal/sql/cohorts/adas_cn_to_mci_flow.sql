-- How many participants and assessments each step of adas_cn_to_mci excludes, and how many
-- remain. One step counts the reversions.
create view adas_cn_to_mci_flow as
with screened_assessments as (
    select * from item_screening(stage := 'CN')
)

select * from item_flow('screened_assessments');
