-- The rows of `undated` with the date of their visit in REGISTRY as visit_date: by phase and visit
-- code, or else by the translated code. A code that leads to several dates gives none.
create temp macro dated(undated) as table
    with by_code as (
        select
            participant_id,
            phase,
            visit_code,
            min(date) as first_date,
            max(date) as last_date
        from source.registry
        where date is not null
        group by participant_id, phase, visit_code
    ),

    by_month as (
        select
            participant_id,
            visit_month,
            min(date) as first_date,
            max(date) as last_date
        from source.registry
        where date is not null
        group by participant_id, visit_month
    )

    select
        form.*,
        coalesce(
            by_code.first_date < by_code.last_date, by_month.first_date < by_month.last_date, false
        )
            as several_dates,
        if(several_dates, null, coalesce(by_code.first_date, by_month.first_date)) as visit_date
    from query_table(undated) as form
    left join by_code
        on
            form.participant_id = by_code.participant_id
            and form.phase = by_code.phase
            and form.visit_code = by_code.visit_code
    left join by_month
        on
            form.participant_id = by_month.participant_id
            and form.visit_month = by_month.visit_month;
