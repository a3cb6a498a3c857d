extends: av45
title: Florbetaben PET (older UC Berkeley table)
names: [UCBERKELEYFBB, UCBERKELEYFBB_8MM]
staging: fbb
without: [amyloid_suvr_fbp]
columns:
  amyloid_suvr_fbb: {like: suvr, from: [SUMMARYSUVR_WHOLECEREBNORM], required: true}
  amyloid_positive: {from: [SUMMARYSUVR_WHOLECEREBNORM_1.08CUTOFF]}
