title: Plasma biomarkers (C2N PrecivityAD2)
names: [C2N_PRECIVITYAD2_PLASMA]
find_in: Biospecimen > Biospecimen Results
key: [date]
independent_values: true
columns:
  date: {like: exam_date}
  plasma_ptau217_c2n: {like: concentration, from: [PT217_C2N], required: true}
  plasma_nptau217_c2n: {like: concentration, from: [NPT217_C2N]}
  plasma_ptau217_ratio_c2n: {like: concentration, from: [PT217_NPT217_C2N]}
  plasma_abeta42_c2n: {like: concentration, from: [AB42_C2N]}
  plasma_abeta40_c2n: {like: concentration, from: [AB40_C2N]}
  plasma_abeta42_40_c2n: {like: concentration, from: [AB42_AB40_C2N]}
  plasma_aps2_c2n: {from: [APS2_C2N], range: [0, 100]}
unused: [PRIMARY, ADDITIVE, APOE_C2N, COMMENTS]
