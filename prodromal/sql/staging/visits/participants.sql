-- Each trait is its earliest recorded value. The birth date follows from the earliest age, which
-- is right whether the file gives the age at each visit or repeats the age at entry.
insert into participants by name
select
    participant_id,
    arg_min(female, (date, female)) as female,
    arg_min(education, (date, education)) as education,
    arg_min(date - round(age * 365.25)::integer, (date, age)) as birth_date,
    arg_min(apoe4, (date, apoe4)) as apoe4,
    arg_min(site, (date, site)) as site
from judged_forms
group by participant_id
order by length(participant_id), participant_id;
