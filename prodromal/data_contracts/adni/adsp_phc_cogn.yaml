title: ADSP-PHC harmonised cognition
names: [ADSP_PHC_COGN]
find_in: ADSP-PHC
independent_values: true
columns:
  date: {like: form_date}
  visit_month: {like: form_visit, from: [VISCODE2]}
  phc_memory: &z {from: [PHC_MEM], range: [-10, 10], missing: [], required: true}
  phc_executive: {<<: *z, from: [PHC_EXF]}
  phc_language: {<<: *z, from: [PHC_LAN]}
  phc_visuospatial: {<<: *z, from: [PHC_VSP], required: false}
unused: [PHC_*, SUBJID]
