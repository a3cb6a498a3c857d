# Any cohort, as one table with a row per visit. docs/contracts.md explains the keys.
census: [visits]
diagnoses_in: visits
staged_columns: [participant_id, source_line, date, day, age, diagnosis, female, education, apoe4, site]
columns:
  participant_id: {type: text, required: true, essential: true}
