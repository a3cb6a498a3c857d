-- Each trait comes from the first of its variables that has a value, and of several waves' from the
-- latest. A label that names a sex outranks the description's codes.
insert into participants by name
with given as (
    select
        answers.participant_id,
        traits.trait,
        traits.rank,
        traits.variable,
        case
            when regexp_matches(labels.label, '(?i)\b(female|woman|mujer|femenino)\b') then 1
            when regexp_matches(labels.label, '(?i)\b(male|man|hombre|masculino)\b') then 0
            when traits.code is null then answers.value
            when traits.code = answers.value then traits.meaning
        end as value
    from answers
    inner join survey_traits as traits on answers.variable = traits.variable
    left join answer_labels as labels
        on answers.variable = labels.variable and answers.value = labels.value
)

select
    respondents.participant_id,
    arg_max(given.value, (-given.rank, given.variable))
    filter (where given.trait = 'female' and given.value in (0, 1)) as female,
    arg_max(given.value, (-given.rank, given.variable))
    filter (where given.trait = 'education' and given.value between 0 and 40) as education
from respondents
left join given on respondents.participant_id = given.participant_id
group by respondents.participant_id
order by length(respondents.participant_id), respondents.participant_id;
