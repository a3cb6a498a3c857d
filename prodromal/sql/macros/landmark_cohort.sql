-- One row per member of a landmark cohort: the people whom landmark_screening does not exclude.
create macro landmark_cohort(
    stage := 'CN',
    entry_variable := null,
    window_days := 180,
    paper := false,
    shipped_ecog := false,
    ad_only := false,
    confirmed := false,
    max_cdr := 0,
    min_mmse := 24,
    death_days := 548
) as table
    select * exclude (criteria, exclusion)
    from
        landmark_screening(
            stage := stage,
            entry_variable := entry_variable,
            window_days := window_days,
            paper := paper,
            shipped_ecog := shipped_ecog,
            ad_only := ad_only,
            confirmed := confirmed,
            max_cdr := max_cdr,
            min_mmse := min_mmse,
            death_days := death_days
        )
    where exclusion is null
    order by length(participant_id), participant_id;
