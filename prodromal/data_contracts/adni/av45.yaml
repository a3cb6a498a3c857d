title: Florbetapir PET (older UC Berkeley table)
names: [UCBERKELEYAV45, UCBERKELEYAV45_8MM]
staging: av45
rank: 2
instrument: old_amyloid
key: [date]
columns:
  date: {like: exam_date}
  amyloid_suvr_fbp: {like: suvr, from: [SUMMARYSUVR_WHOLECEREBNORM], required: true}
  amyloid_positive: {from: [SUMMARYSUVR_WHOLECEREBNORM_1.11CUTOFF], values: [0, 1]}
  centiloid: {from: [CENTILOIDS], range: [-100, 500], missing: []}
derived: {centiloid_estimated: converted}
unused: ["*"]
