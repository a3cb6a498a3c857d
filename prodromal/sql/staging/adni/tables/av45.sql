-- ADNI's florbetapir conversion for its later pipeline. A file does not say which pipeline made
-- it, so the result is kept apart from shipped Centiloids.
select
    *,
    'FBP' as batch,
    188.22 * amyloid_suvr_fbp - 189.16 as converted
from form_rows;
