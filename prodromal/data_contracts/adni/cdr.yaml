title: Clinical Dementia Rating
names: [CDR]
find_in: Assessments
staging: cdr
columns:
  date: {like: form_date}
  visit_code: {like: form_visit}
  cdr_global: {from: [CDGLOBAL], values: [0, 0.5, 1, 2, 3], required: true}
  cdmemory cdorient cdjudge cdcommun cdhome: {values: [0, 0.5, 1, 2, 3], required: sum, together: boxes}
  cdcare: {values: [0, 1, 2, 3], required: sum, together: boxes}
  shipped_sum: {from: [CDRSB, CDSOB], range: [0, 18], required: sum}
derived: {cdr_sb: sum_of_boxes}
unused: [CDSOURCE, CDVERSION]
