title: CSF biomarkers (AlzBio3)
names: [UPENNBIOMK_MASTER]
find_in: Biospecimen > Biospecimen Results
staging: alzbio3
key: [date, batch]
independent_values: true
columns:
  date: {like: exam_date, from: [DRAWDTE]}
  # Here VISCODE holds the translated code.
  visit_month: {from: [VISCODE], type: visit}
  batch: {type: text, case: upper, required: true}
  csf_abeta42_alzbio3: {like: concentration, from: [ABETA], required: true}
  csf_tau_alzbio3: {like: concentration, from: [TAU], required: true}
  csf_ptau181_alzbio3: {like: concentration, from: [PTAU], required: true}
unused: [KIT, STDS, "*_RAW"]
