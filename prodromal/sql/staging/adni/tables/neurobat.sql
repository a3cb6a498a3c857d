-- The summaries of the Rey Auditory Verbal Learning Test. Each is missing if any part is.
select
    *,
    avtot1 + avtot2 + avtot3 + avtot4 + avtot5 as five_trials,
    avtot5 - avtot1 as learning,
    avtot5 - ravlt_delayed as forgetting,
    100 * forgetting / nullif(avtot5, 0) as percent_forgetting
from form_rows;
