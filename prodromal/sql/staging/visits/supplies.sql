-- The one table supplies every variable.
create temp view supplies as
select * from offered_variables;
