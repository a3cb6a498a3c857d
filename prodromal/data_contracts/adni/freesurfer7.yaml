title: FreeSurfer 7 volumes (UCSF)
names: [UCSFFSX7]
find_in: Imaging > MR Image Analysis
staging: freesurfer
pipeline: fs7
key: [date]
independent_values: true
columns:
  date: {like: exam_date}
  overall_qc: {like: rating, from: [OVERALLQC], required: true}
  hippocampus_qc: {like: rating, from: [HIPPOQC, LHIPQC]}
  right_hippocampus_qc: {like: rating, from: [RHIPQC]}
  temporal_qc: {like: rating, from: [TEMPQC]}
  ventricle_qc: {like: rating, from: [VENTQC]}
  field_strength: {from: [FIELD_STRENGTH, FLDSTRENG], type: text, case: upper}
  st29sv st88sv: {range: [100, 15000], required: true}
  st24cv st83cv st26cv st85cv st40cv st99cv: {range: [1, 50000]}
  st37sv st96sv st30sv st89sv: {range: [0, 400000]}
  st10cv: {range: [200000, 10000000]}
derived:
  hippocampus: hippocampi
  entorhinal: entorhinal_cortices
  fusiform: fusiform_gyri
  middle_temporal: middle_temporal_gyri
  ventricles: lateral_ventricles
  icv: st10cv
unused: ["ST[0-9]*", "*QC", STATUS, FSVER, VERSION, LONISID, IMAGETYPE]
