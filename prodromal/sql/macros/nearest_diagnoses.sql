-- One row per participant and date in `occasions` with a diagnosis within within_days of it, both
-- ends included: the nearest diagnosis and, of two equally near, the earlier.
create macro nearest_diagnoses(occasions, within_days) as table
    select
        dated.participant_id,
        dated.date,
        diagnoses.diagnosis,
        diagnoses.date as diagnosis_date
    from query_table(occasions) as dated
    inner join diagnoses on dated.participant_id = diagnoses.participant_id
    where abs(diagnoses.date - dated.date) <= within_days
    qualify row_number() over (
        partition by dated.participant_id, dated.date
        order by abs(diagnoses.date - dated.date), diagnoses.date
    ) = 1;
