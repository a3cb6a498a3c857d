-- Where cycles word a label differently, the last one's. Text is listed only if it is the answer
-- of a participant, so that a withdrawn person's words are not kept.
insert into answer_labels by name
with given_texts as (
    select distinct answers.code
    from answers
    inner join survey_codes on answers.code = survey_codes.code
    where survey_codes.is_text
)

select
    survey_columns.variable,
    codes.code as value,
    arg_max(codes.label, survey_tables.rank) as label,
    arg_max(codes.missing, survey_tables.rank) as missing
from survey_codes as codes
inner join survey_columns on codes.column_id = survey_columns.column_id
inner join survey_tables on survey_columns.source_table = survey_tables.source_table
where
    codes.label is not null
    and (not codes.is_text or codes.code in (select given_texts.code from given_texts))
group by survey_columns.variable, codes.code
order by survey_columns.variable, codes.code;
