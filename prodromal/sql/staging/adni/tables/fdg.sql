-- A scan is several rows. The measure is the meta-region's uptake over that of the pons and
-- vermis or, in the oldest layout, the mean of five regions that are already normalised.
-- The meta-region's row (or the cingulate's) stands for the scan.
with scans as (
    select
        *,
        list_distinct(list(if(region = 'MetaROI', uptake, null)) over scan) as meta_regions,
        list_distinct(list(if(region = 'Reference', uptake, null)) over scan) as reference_regions,
        list_sort(list_distinct(list([uptake::varchar, region, side]) over scan)) as regions
    from form_rows
    window scan as (partition by participant_id, date, visit_code, visit_month)
)

select
    *,
    case
        when region = 'MetaROI' and len(meta_regions) = 1 and len(reference_regions) = 1
            then uptake / reference_regions[1]
        when region = 'CingulumPost' and len(regions) = 5
            then sum_of_all([part[1]::double for part in regions]) / 5
    end as ratio,
    case
        when region not in ('MetaROI', 'CingulumPost') then 'Counted with another row of its scan'
        when ratio is null then 'A scan whose regions are missing or given twice'
    end as skip
from scans;
