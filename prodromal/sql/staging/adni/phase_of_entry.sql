-- ADNI gives each phase its own block of RIDs, and a participant keeps the RID on rolling over.
-- Past the last closed block, the phase is the one of the participant's first row in ROSTER.
create temp macro phase_of_entry(rid, first_listed_in) as (
    case
        when rid < 2000 then 'ADNI1'
        when rid < 3000 then 'ADNIGO'
        when rid < 6000 then 'ADNI2'
        when rid < 10000 then 'ADNI3'
        when rid < 12000 then 'ADNI4'
        else coalesce(first_listed_in, 'TEAM')
    end
);
