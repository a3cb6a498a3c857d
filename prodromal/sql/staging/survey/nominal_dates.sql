-- A survey has no dates.
create temp view nominal_dates as
select true as nominal;
