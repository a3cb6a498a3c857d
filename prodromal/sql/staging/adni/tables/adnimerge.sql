-- The volumes come from mixed FreeSurfer versions, which the label of each row names.
select
    *,
    severity(diagnosis) as quality,
    'fs' || coalesce(
        nullif(regexp_replace(regexp_extract(freesurfer_version, '\d\.\d'), '\.0|\.', ''), ''), '0'
    ) as pipeline
from form_rows;
