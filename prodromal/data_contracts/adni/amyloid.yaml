title: Amyloid PET (UC Berkeley, 6 mm)
names: [UCBERKELEY_AMY_6MM]
find_in: Imaging > PET Image Analysis
staging: amyloid
key: [date, tracer]
columns:
  date: {like: exam_date, from: [SCANDATE]}
  qc_flag: {like: pet_qc}
  tracer: {type: text, case: upper, required: true}
  centiloid: {from: [CENTILOIDS], range: [-100, 500], missing: [], required: true}
  amyloid_positive:
    from: [AMYLOID_STATUS]
    values: [0, 1]
    labels: {1: [positive, elevated], 0: [negative, non*elevated]}
  suvr: {like: suvr, from: [SUMMARY_SUVR]}
derived: {amyloid_suvr_fbp: suvr_fbp, amyloid_suvr_fbb: suvr_fbb, amyloid_suvr_nav: suvr_nav}
unused: ["*_SUVR", "*_VOLUME", IMAGE_RESOLUTION, TRACER_SUVR_WARNING, AMYLOID_STATUS_COMPOSITE_REF]
