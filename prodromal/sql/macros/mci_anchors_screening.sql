-- One row per participant in the warehouse, with the first reason for having no row in
-- mci_anchors (null for those who have one).
create macro mci_anchors_screening() as table
    with anchors as (
        select
            participant_id,
            count(outcome_date) as outcomes
        from mci_anchors_all
        group by participant_id
    )

    select
        participants.participant_id,
        [
            'No CDR-SB assessment',
            'No assessment at a diagnosis of MCI',
            'No assessment 18 to 30 months after an anchor'
        ] as criteria,
        criteria[
            case
                when
                    participants.participant_id not in (
                        select measurements.participant_id from measurements
                        where measurements.variable = 'cdr_sb'
                    )
                    then 1
                when anchors.participant_id is null then 2
                when anchors.outcomes = 0 then 3
            end
        ] as exclusion
    from participants
    left join
        anchors
        on participants.participant_id = anchors.participant_id;
