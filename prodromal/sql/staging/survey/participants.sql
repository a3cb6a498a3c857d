-- Each trait comes from the first of its variables that has a value, and of several waves' from the
-- latest. A label that names a sex outranks the description's codes.
insert into participants by name
with given as (
    select
        answers.participant_id,
        traits.trait,
        case
            when traits.trait != 'female' then coalesce(traits.meaning, answers.value)
            when regexp_matches(labels.label, '(?i)\b(female|woman|mujer|femenino)\b') then 1
            when regexp_matches(labels.label, '(?i)\b(male|man|hombre|masculino)\b') then 0
            when coalesce(traits.meaning, answers.value) in (0, 1)
                then coalesce(traits.meaning, answers.value)
        end as value
    from answers
    inner join survey_traits as traits on answers.variable = traits.variable
    left join answer_labels as labels
        on answers.variable = labels.variable and answers.value = labels.value
    where answers.value = coalesce(traits.code, answers.value)
    qualify row_number() over (
        partition by answers.participant_id, traits.trait
        order by traits.rank asc, traits.variable desc
    ) = 1
)

select
    respondents.participant_id,
    min(given.value) filter (where given.trait = 'female') as female,
    min(given.value) filter (where given.trait = 'education') as education
from respondents
left join given on respondents.participant_id = given.participant_id
group by respondents.participant_id
order by length(respondents.participant_id), respondents.participant_id;
