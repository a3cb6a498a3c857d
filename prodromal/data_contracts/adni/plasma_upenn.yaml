title: Plasma biomarkers (Fujirebio and Quanterix)
names: [UPENN_PLASMA_FUJIREBIO_QUANTERIX]
find_in: Biospecimen > Biospecimen Results
key: [date]
independent_values: true
columns:
  date: {like: exam_date}
  # The laboratory's comment marks a batch whose assay drifted.
  batch: {from: [COMMENT], type: text}
  plasma_ptau217: {like: concentration, from: [PT217_F], required: true}
  plasma_abeta42: {like: concentration, from: [AB42_F]}
  plasma_abeta40: {like: concentration, from: [AB40_F]}
  plasma_abeta42_40: {like: concentration, from: [AB42_AB40_F]}
  plasma_ptau217_abeta42: {like: concentration, from: [PT217_AB42_F]}
  plasma_nfl_fujirebio: {like: concentration, from: [NFL_F]}
  plasma_gfap_fujirebio: {like: concentration, from: [GFAP_F]}
  plasma_nfl_quanterix: {like: concentration, from: [NFL_Q]}
  plasma_gfap_quanterix: {like: concentration, from: [GFAP_Q]}
unused: [PRIMARY, ADDITIVE]
