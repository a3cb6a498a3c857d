-- The seven criteria of an item cohort in words, in order; null for one that does not apply.
create macro item_criteria(stage, diagnosis_days, last_day, progressors_only) as (
    [
        'First diagnosis is not ' || upper(stage),
        'No assessment with every item',
        'No diagnosis within ' || diagnosis_days || ' days',
        'Over ' || last_day || ' days after the first diagnosis',
        'Reversion to a milder diagnosis',
        'After the first progression',
        case when progressors_only then 'No assessment at a progression' end
    ]
);
