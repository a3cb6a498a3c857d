-- A result under the lower limit of quantification keeps its number and is flagged.
select
    *,
    if(comment like '%<%LLOQ%', 'below', null) as flag
from form_rows;
