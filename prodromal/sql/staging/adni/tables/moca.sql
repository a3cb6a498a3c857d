-- Scored from the items in every phase, without the extra point for short schooling. ADNI's own
-- total, which exists from ADNI3 on, stands in when an item is missing.
select
    *,
    sum_of_all([serial1, serial2, serial3, serial4, serial5]) as subtractions,
    coalesce(
        trails + cube + clockcon + clockno + clockhan + lion + rhino + camel + digfor + digback
        + repeat1 + repeat2 + abstran + absmeas + knows_date + month + year + day + place + city
        + (letters <= 1)::integer
        + (ffluency >= 11)::integer
        + [0, 1, 2, 2, 3, 3][subtractions::integer + 1]
        -- Codes 2 and 3 are recall with a cue, which scores nothing.
        + sum_of_all([(word = 1)::integer for word in [delw1, delw2, delw3, delw4, delw5]]),
        shipped_total
    ) as total
from form_rows;
