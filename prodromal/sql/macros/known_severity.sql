-- The severity of a diagnosis that a user names. A mistyped one is an error, not an empty cohort.
create macro known_severity(stage_name) as (
    case
        when stage_name is null or severity(stage_name) is not null then severity(stage_name)
        else error('A diagnosis is CN, MCI or Dementia, not ' || stage_name)
    end
);
