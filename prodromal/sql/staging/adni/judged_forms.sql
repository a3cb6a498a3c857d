-- One row per line of every form or scan table, dated, with the reason in `verdict` if it is not
-- used. Of two of one kind on one day one wins whole: by quality, then the latest edit, then the
-- highest record id. The values themselves settle what is left, so file order never does.
create temp table judged_forms as
with all_forms as materialized (
    select * from staged_forms
),

own_date_missing as (
    select * from all_forms
    where date is null
),

all_dated as (
    select * from all_forms
    where date is not null
    union all by name
    select * exclude (visit_date) replace (visit_date as date) from dated('own_date_missing')
),

screened as (
    select
        *,
        case
            when skip is not null then skip
            when list_count(scores) = 0 and diagnosis is null then 'No values'
            when several_dates then 'Its visit has several dates in REGISTRY'
            when date is null then 'No date of its own or in REGISTRY'
        end as flaw
    from all_dated
),

contested as (
    select
        instrument,
        kind,
        participant_id,
        date
    from screened
    where flaw is null
    group by instrument, kind, participant_id, date
    having count(*) > 1
),

losers as (
    select
        screened.source_table,
        screened.source_line,
        first_value([screened.scores::varchar, screened.diagnosis]) over preference
        = [screened.scores::varchar, screened.diagnosis] as is_copy
    from screened
    inner join contested
        on
            screened.participant_id = contested.participant_id
            and screened.date = contested.date
            and screened.instrument = contested.instrument
            and screened.kind is not distinct from contested.kind
    where screened.flaw is null
    window
        preference as (
            partition by screened.instrument, screened.kind, screened.participant_id, screened.date
            order by
                screened.quality desc nulls last,
                greatest(
                    screened.edited_at, screened.created_at, screened.stamped_at
                ) desc nulls last,
                screened.edited_at desc nulls last,
                screened.record_id desc nulls last,
                screened.scores asc,
                screened.due_to_ad desc nulls last,
                screened.phase asc,
                screened.batch asc,
                screened.limits asc,
                screened.source_line asc
        )
    qualify row_number() over preference > 1
)

select
    screened.* exclude (
        skip, flaw, kind, instrument, quality, record_id, created_at, edited_at, stamped_at
    ),
    case
        when losers.is_copy then 'A copy of another row'
        when not losers.is_copy then 'Another record of that day is preferred'
        else screened.flaw
    end as verdict
from screened
left join losers
    on screened.source_table = losers.source_table and screened.source_line = losers.source_line;
