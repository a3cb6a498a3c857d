-- Tau tracers are not comparable, so each has its own variables and is its own kind of scan.
select
    *,
    qc_flag as quality,
    regexp_replace(tracer, '\W', '', 'g') as kind,
    kind as batch,
    case
        when coalesce(qc_flag <= 0, true) then 'Did not pass quality control'
        when coalesce(kind not in ('FTP', 'MK6240', 'PI2620'), true) then 'Unknown tracer'
    end as skip,
    if(kind = 'FTP', temporal, null) as temporal_ftp,
    if(kind = 'MK6240', temporal, null) as temporal_mk6240,
    if(kind = 'PI2620', temporal, null) as temporal_pi2620,
    if(kind = 'FTP', entorhinal_cortex, null) as entorhinal_ftp,
    if(kind = 'MK6240', entorhinal_cortex, null) as entorhinal_mk6240,
    if(kind = 'PI2620', entorhinal_cortex, null) as entorhinal_pi2620
from form_rows;
