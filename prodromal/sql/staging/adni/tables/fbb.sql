-- ADNI's florbetaben conversion for its later pipeline; see av45.sql.
select
    *,
    'FBB' as batch,
    157.15 * amyloid_suvr_fbb - 151.87 as converted
from form_rows;
