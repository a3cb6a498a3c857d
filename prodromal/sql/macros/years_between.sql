-- The time from one date to another in years of 365.25 days, unrounded.
create macro years_between(from_date, to_date) as (
    (to_date - from_date) / 365.25::double
);
