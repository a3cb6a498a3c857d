-- One row per line of every form or scan table, dated, with the reason in `verdict` if it is not
-- used. Few rows lack a date or have a rival, so those are updated and the rest are written once.
create temp table judged_forms as
select
    * exclude (skip),
    coalesce(
        skip, case when list_count(scores) = 0 and diagnosis is null then 'No values' end
    ) as verdict
from staged_forms;

create temp view undated_forms as
select
    rowid as form_id,
    participant_id,
    phase,
    visit_code,
    visit_month
from judged_forms
where date is null and verdict is null;

update judged_forms set
    date = found.visit_date,
    verdict = case
        when found.several_dates then 'Its visit has several dates in REGISTRY'
        when found.visit_date is null then 'No date of its own or in REGISTRY'
    end
from dated('undated_forms') as found
where judged_forms.rowid = found.form_id;

-- Of two of one kind on one day one wins whole: by quality, then the latest edit, then the highest
-- record id. The values themselves settle what is left, so file order never does.
with contested as (
    select hash(instrument, kind, participant_id, date) as occasion
    from judged_forms
    where verdict is null
    group by occasion
    having count(*) > 1
),

losers as (
    select
        rowid as form_id,
        [scores::varchar, diagnosis] as content,
        first_value(content) over preference = content as is_copy
    from judged_forms
    where
        verdict is null
        and hash(instrument, kind, participant_id, date) in (select occasion from contested)
    window
        preference as (
            partition by instrument, kind, participant_id, date
            order by
                quality desc nulls last,
                greatest(edited_at, created_at, stamped_at) desc nulls last,
                edited_at desc nulls last,
                record_id desc nulls last,
                scores asc,
                due_to_ad desc nulls last,
                phase asc,
                batch asc,
                limits asc,
                source_line asc
        )
    qualify row_number() over preference > 1
)

update judged_forms set
    verdict = if(losers.is_copy, 'A copy of another row', 'Another record of that day is preferred')
from losers
where judged_forms.rowid = losers.form_id;
