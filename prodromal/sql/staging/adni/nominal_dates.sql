-- ADNI's dates are real ones.
create temp view nominal_dates as
select false as nominal;
