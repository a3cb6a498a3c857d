# The comment on each column of the core tables and cohort views. `relation.column` comes first.
participant_id: The participant, as text. In ADNI, the RID.
date: The day of the assessment, scan or sample.
phase: The ADNI phase in which this was collected; null if its table does not say.
participants.phase: The ADNI phase in which the participant first entered.
site: The participant's site. In ADNI, the first three digits of the PTID.
source_file: The file that this came from.
source_line: The line of that file, counting from 1.

female: 1 for women, 0 for men.
education: Years of education.
trait: A column of participants, with age for birth_date.
trait_dates.date: The first day on which the trait was recorded.
birth_date: The first of the birth month; 1 July if only the year is known; or worked back from an age.
apoe4: The number of APOE e4 alleles; null when not genotyped.
race: Self-reported race.
ethnicity: Self-reported ethnicity.

diagnosis: CN, MCI or Dementia.
visits_wide.diagnosis: The nearest diagnosis within 90 days of the visit.
due_to_ad: 1 if the impairment is put down to Alzheimer's disease, 0 if to another cause.
variable: What was measured; the table `variables` describes each.
value: The measurement, in the variable's unit.
batch: The assay batch, PET tracer or MRI field strength, where the source gives one.
assay_limit: "`above` or `below` when the result lies beyond the assay's range."

label: The variable in words.
unit: The unit of its values.
source_table: The source table, as `source_tables` names it.
measurements: How many values there are.
participants: How many participants have a row.

visit_code: The visit's code, translated to months since baseline where ADNI gives that.
nominal_month: The scheduled month, for baseline and for codes such as m12.
visits.date: The day of the visit.
visits_wide.date: The day of the visit.
years_since_first_visit: Years of 365.25 days since the participant's first visit.
visits_wide.age: Age in years at the visit.

death_date: The day of death or its best estimate, never before the last contact.
known_to: "How exact death_date is: day, year (mid-year), report (when it was reported) or unknown."

file: The name of the source file.
line: The line of that file, counting from 1.
reason: Why, in words.
column_name: The file's column; null when the whole line is malformed.
quarantine.value: The text of the cell.
row_set_aside: Whether the whole row was left out, or only this value.

table_name: The table in the `source` schema, or with `raw.` in front, in the `raw` schema.
sha256: The hash of the file's content.
downloaded_on: The download date in the file's name, if it has one.
rows_read: The rows in the file, blank ones aside. Always rows_kept plus rows_set_aside.
rows_kept: The rows that are used.
rows_set_aside: The rows that are not used; `set_aside` gives each one's reason.
values_quarantined: The values that broke the contract; `quarantine` lists them.

release_id: A hash of the release's inputs and of the code that built it.
created_at: When the release was built, in UTC.
source: adni, visits, mhas, nhanes, or the name of a survey that its user described.
simulated: True when the data are simulated.
nominal_dates: True when the source has no dates, so that only the time between dates has meaning.
format_version: The version of the warehouse's format.
prodromal_version: The version of prodromal that built the release.

entry_date: The day of entry, around which the predictors are anchored.
landmark_date: The day on which follow-up starts.
event: 1 if the participant progressed, 0 if censored.
time_days: Days from the landmark to the event or to the last diagnosis.
age: Age in years at the landmark, unrounded.
apoe4_carrier: 1 with any APOE e4 allele; null when not genotyped.
mmse: The MMSE score nearest entry.
cdr_global: The global CDR nearest entry.
centiloid: The amyloid PET nearest entry, in Centiloids.
hippocampus: The hippocampal volume nearest entry, left plus right, in mm³.
ecog_self: The self-reported ECog nearest entry, as a mean item score.
ecog_informant: The informant's ECog nearest entry, as a mean item score.
ecog_mean: The mean of the two ECog reports, when both exist.
ecog_gap: The informant's ECog minus the self-report, when both exist.
dyad_available: 1 when both ECog reports are anchored.
anchored date: The day on which {} was measured.
anchored offset_days: Days from entry to the measurement of {}; negative before entry.
window_start: The first day on which a predictor may have been measured.
window_end: The last day on which a predictor may have been measured.
end_date: The day of the event, or of censoring.
last_event_free_date: The last diagnosis before the event, or the landmark if that is later.
event_diagnosis: The diagnosis that was the event.
competing_status: 1 for the event, 2 for death within 548 days of the last diagnosis, 0 if censored.
competing_days: Days from the landmark to what competing_status records.
cu_cohort.phase: &entered The ADNI phase in which the participant first entered.
cu_cohort_paper.phase: *entered
mci_cohort.phase: *entered

step: The order of the criterion, from 0.
criterion: Why people are excluded at this step.
excluded: How many participants this step excludes.
remaining: How many participants are left after it.

anchor_date: The later of the assessment's date and its diagnosis's date.
anchor_value: The assessment's value.
assessment_date: The day of the anchor's assessment.
assessment_offset_days: Days from anchor_date to the assessment; zero or negative.
diagnosis_date: The day of the diagnosis nearest the assessment.
outcome_date: The day of the outcome's assessment; null if there is none.
outcome_value: The outcome's value.
outcome_offset_days: Days from anchor_date to the outcome.
change: outcome_value minus anchor_value.

progressed: 1 if the nearest diagnosis is more severe than the participant's first.
first_diagnosis_date: The day of the participant's first diagnosis.
days_since_first_diagnosis: Days from the first diagnosis to the assessment; negative before it.
next_progressed: 1 if the diagnosis on next_date is more severe than the first; null without one.
next_date: The day of the first diagnosis 91 to 913 days later, unless progression came sooner.
total: The sum of the items.
assessments_excluded: How many assessments this step excludes.
assessments_remaining: How many assessments are left after it.
adas_word_recall: ADAS-Cog word recall, 0 to 10. On every item, higher is worse.
adas_commands: ADAS-Cog commands, 0 to 5.
adas_construction: ADAS-Cog constructional praxis, 0 to 5.
adas_delayed_recall: ADAS-Cog delayed word recall, 0 to 10.
adas_naming: ADAS-Cog naming, 0 to 5.
adas_ideational_praxis: ADAS-Cog ideational praxis, 0 to 5.
adas_orientation: ADAS-Cog orientation, 0 to 8.
adas_word_recognition: ADAS-Cog word recognition, 0 to 12.
adas_instructions: ADAS-Cog remembering instructions, 0 to 5.
adas_comprehension: ADAS-Cog comprehension, 0 to 5.
adas_word_finding: ADAS-Cog word finding, 0 to 5.
adas_spoken_language: ADAS-Cog spoken language, 0 to 5.
adas_cancellation: ADAS-Cog number cancellation, 0 to 5.

household_id: The household. In a survey that has none, the participant's own id.
cycle: The survey's cycle, if it has several; each is different people.
questions.variable: The column's name in the survey's file, in lower case.
answers.variable: &question The question; the table `questions` describes each.
answer_labels.variable: *question
domain: The section of the questionnaire.
domain_label: The domain in words.
questions.kind: numeric or categorical.
questions.role: "predictor, cognition (the survey's own questions on it), test (an outcome's file) or design."
questions.participants: How many participants have a value.
answers.value: The number, or the category's code; null exactly when `missing` says why.
missing: "Why there is no value: refused, dont_know, off_scale (a code that is no quantity) or missing."
answers.code: The code as recorded, even when it is no value. Words have a code made from their text.
answer_labels.value: The code, as in answers.code.
answer_labels.label: What the code means.
