title: Tau PET (UC Berkeley, 6 mm)
names: [UCBERKELEY_TAU_6MM]
find_in: Imaging > PET Image Analysis
staging: tau
key: [date, tracer]
columns:
  date: {like: exam_date, from: [SCANDATE]}
  qc_flag: {like: pet_qc}
  tracer: {type: text, case: upper, required: true}
  temporal: {like: suvr, from: [META_TEMPORAL_SUVR], required: true}
  entorhinal_cortex: {like: suvr, from: [CTX_ENTORHINAL_SUVR]}
derived:
  tau_temporal_ftp: temporal_ftp
  tau_temporal_mk6240: temporal_mk6240
  tau_temporal_pi2620: temporal_pi2620
  tau_entorhinal_ftp: entorhinal_ftp
  tau_entorhinal_mk6240: entorhinal_mk6240
  tau_entorhinal_pi2620: entorhinal_pi2620
unused: ["*_SUVR", "*_VOLUME", IMAGE_RESOLUTION, TRACER_SUVR_WARNING]
