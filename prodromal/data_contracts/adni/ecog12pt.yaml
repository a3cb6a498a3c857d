title: Everyday Cognition short form, self-report
names: [ECOG12PT]
find_in: Assessments
staging: ecog12
columns:
  date: {like: form_date, from: [COLDATE, VISDATE]}
  visit_code: {like: form_visit}
  ecogpt1-12: {values: [1, 2, 3, 4], missing: ["-1", "-4", "9"], required: true}
derived: {ecog12_self: item_mean}
unused: [CONCERN, STAFFASST, VALIDITY, MEMREF]
