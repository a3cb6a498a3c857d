-- Whether time is laid on a nominal calendar, because the file has no dates.
create temp view nominal_dates as
select count(date) = 0 as nominal from staged_forms;
