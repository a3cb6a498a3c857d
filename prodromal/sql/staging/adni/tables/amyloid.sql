-- Scans that passed quality control, wholly or partly. Only Centiloids compare across tracers.
select
    *,
    qc_flag as quality,
    tracer as batch,
    if(qc_flag > 0, null, 'Did not pass quality control') as skip,
    if(tracer = 'FBP', suvr, null) as suvr_fbp,
    if(tracer = 'FBB', suvr, null) as suvr_fbb,
    if(tracer = 'NAV', suvr, null) as suvr_nav
from form_rows;
