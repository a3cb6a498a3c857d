title: CSF biomarkers (Roche Elecsys)
names: [UPENNBIOMK_ROCHE_ELECSYS]
find_in: Biospecimen > Biospecimen Results
staging: elecsys
key: [date, batch]
independent_values: true
columns:
  date: {like: exam_date}
  batch: {type: text}
  comment: {type: text}
  csf_abeta40: {like: concentration, from: [ABETA40]}
  abeta42: {like: concentration, type: censored, from: [ABETA42, ABETA], required: true}
  tau ptau: {like: concentration, type: censored, required: true}
derived: {csf_abeta42: abeta42_value, csf_tau: tau_value, csf_ptau181: ptau_value}
limits: {csf_abeta42: abeta42_flag, csf_tau: tau_flag, csf_ptau181: ptau_flag}
unused: [KIT, STDS]
