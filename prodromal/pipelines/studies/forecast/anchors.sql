-- One row per anchor, with the participant's traits and three readings of the change after it.
-- `nearest` is the outcome of forecast_anchors, and `window_mean` averages its whole window.
-- `interpolated` is read at the horizon from the line between the assessments on either side,
-- the later of which is at most twice the horizon after the anchor.
-- `days_left` runs to the end of the data. On a nominal calendar that end is unknown, so everyone
-- is taken to have been followable for as long after entry as the longest-followed person.
with anchors as (
    select * from forecast_anchors(
        $target, $anchor_diagnosis, $diagnosis_days, $horizon_days, $first_day, $last_day
    )
),

assessments as (
    select
        participant_id,
        date,
        value
    from measurements
    where variable = $target
),

follow_up as (
    select
        participant_id,
        case
            when (select release_info.nominal_dates from release_info)
                then min(date) + max(max(date) - min(date)) over ()::integer
            else max(max(date)) over ()
        end as last_possible_date
    from assessments
    group by participant_id
),

since as (
    select
        anchors.participant_id,
        anchors.anchor_date,
        assessments.date - anchors.anchor_date as days,
        assessments.value - anchors.anchor_value as change
    from anchors
    inner join assessments
        on
            anchors.participant_id = assessments.participant_id
            and anchors.assessment_date <= assessments.date
),

readings as (
    select
        participant_id,
        anchor_date,
        -- Summed in order, so that a rerun gives the same last digit.
        avg(change order by days) filter (days between $first_day and $last_day) as window_mean,
        max(days) filter (days <= $horizon_days) as days_before,
        arg_max(change, days) filter (days <= $horizon_days) as change_before,
        min(days) filter (days >= $horizon_days and days <= 2 * $horizon_days) as days_after,
        arg_min(change, days) filter (days >= $horizon_days) as change_after,
        count(*) filter (days > 0) as later_assessments
    from since
    group by participant_id, anchor_date
)

select
    anchors.participant_id,
    anchors.anchor_date,
    anchors.anchor_value,
    anchors.change as nearest,
    anchors.outcome_offset_days,
    readings.window_mean,
    case
        when days_after = days_before then change_before
        else
            change_before
            + (change_after - change_before)
            * ($horizon_days - days_before) / (days_after - days_before)
    end as interpolated,
    readings.later_assessments,
    follow_up.last_possible_date - anchors.anchor_date as days_left,
    years_between(participants.birth_date, anchors.anchor_date) as age,
    participants.female,
    participants.education,
    participants.apoe4,
    participants.race
from anchors
inner join readings
    on
        anchors.participant_id = readings.participant_id
        and anchors.anchor_date = readings.anchor_date
inner join follow_up on anchors.participant_id = follow_up.participant_id
inner join participants on anchors.participant_id = participants.participant_id;
