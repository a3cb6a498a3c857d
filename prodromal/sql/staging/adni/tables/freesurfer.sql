-- Left plus right, in mm³. A failed scan or region is dropped. Most scans are unrated, and stay.
select
    *,
    coalesce('Fail' in (hippocampus_qc, right_hippocampus_qc), false) as hippocampus_failed,
    coalesce(overall_qc = 'Hippocampus Only', false) as rest_failed,
    rest_failed or coalesce(temporal_qc = 'Fail', false) as temporal_failed,
    if(overall_qc = 'Fail', 'Did not pass quality control', null) as skip,
    case
        when hippocampus_failed then 0
        when overall_qc = 'Pass' then 3
        when overall_qc is null then 2
        else 1
    end as quality,
    field_strength as batch,
    if(hippocampus_failed, null, st29sv + st88sv) as hippocampi,
    if(temporal_failed, null, st24cv + st83cv) as entorhinal_cortices,
    if(temporal_failed, null, st26cv + st85cv) as fusiform_gyri,
    if(temporal_failed, null, st40cv + st99cv) as middle_temporal_gyri,
    if(rest_failed or ventricle_qc = 'Fail', null, st37sv + st96sv + st30sv + st89sv)
        as lateral_ventricles
from form_rows;
