# The frozen merged table. It supplies only what no form's own table does.
title: ADNIMERGE
names: [ADNIMERGE]
staging: adnimerge
rank: 9
key: [visit_month]
independent_values: true
columns:
  date: {like: exam_date}
  visit_month: {from: [VISCODE], type: visit}
  diagnosis: {like: diagnosis, from: [DX], required: true}
  # AGE is the age at entry, repeated on every row.
  entry_age: {from: [AGE], range: [18, 120], required: true}
  entry_date: {like: form_date, from: [EXAMDATE_BL, EXAMDATE.BL], required: false, essential: false}
  sex: {like: sex, required: true}
  education: {like: education}
  ethnicity: {like: ethnicity}
  race: {like: race}
  apoe4: {values: [0, 1, 2]}
  mmse: {range: [0, 30]}
  cdr_sb: {from: [CDRSB], range: [0, 18]}
  faq moca: {range: [0, 30]}
  adas11: {range: [0, 70]}
  adas13: {range: [0, 85]}
  adas_delayed_recall: {from: [ADASQ4], range: [0, 10]}
  ecog_self: {from: [ECOGPTTOTAL], range: [1, 4]}
  ecog_informant: {from: [ECOGSPTOTAL], range: [1, 4]}
  ravlt_immediate: {from: [RAVLT_IMMEDIATE, RAVLT.IMMEDIATE], range: [0, 75]}
  ravlt_learning: {from: [RAVLT_LEARNING, RAVLT.LEARNING], range: [-15, 15], missing: []}
  ravlt_forgetting: {from: [RAVLT_FORGETTING, RAVLT.FORGETTING], range: [-15, 15], missing: []}
  ravlt_percent_forgetting:
    from: [RAVLT_PERC_FORGETTING, RAVLT.PERC.FORGETTING]
    range: [-1500, 100]
    missing: []
  logical_memory_delayed: {from: [LDELTOTAL], range: [0, 25]}
  digit_symbol: {from: [DIGITSCOR], range: [0, 133]}
  trails_b: {from: [TRABSCOR], range: [0, 999]}
  fdg: {like: suvr}
  amyloid_suvr_fbp: {like: suvr, from: [AV45]}
  amyloid_suvr_fbb: {like: suvr, from: [FBB]}
  amyloid_suvr_pib: {like: suvr, from: [PIB]}
  csf_abeta42: {like: concentration, type: censored, from: [ABETA]}
  csf_tau: {like: concentration, type: censored, from: [TAU]}
  csf_ptau181: {like: concentration, type: censored, from: [PTAU]}
  freesurfer_version: {from: [FSVERSION], type: text}
  hippocampus: {range: [200, 30000]}
  entorhinal fusiform: {range: [1, 100000]}
  middle_temporal: {from: [MIDTEMP], range: [1, 100000]}
  ventricles: {range: [0, 800000]}
  whole_brain: {from: [WHOLEBRAIN], range: [200000, 5000000]}
  icv: {range: [200000, 10000000]}
limits: {csf_abeta42: csf_abeta42_limit, csf_tau: csf_tau_limit, csf_ptau181: csf_ptau181_limit}
unused: ["*_BL", "*.BL", SITE, PTMARRY, ECOG*, FLDSTRENG, MPACC*, MONTH, M]
