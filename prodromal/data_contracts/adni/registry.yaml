title: Visit registry
names: [REGISTRY]
find_in: Enrollment
columns:
  date: {like: exam_date}
  visit_code: {like: form_visit, required: true}
  conducted: {like: tick, from: [RGCONDCT]}
  # 3 is "not done" in ADNIGO and ADNI2, but a telephone visit later. 4 is always "not done".
  visit_type: {from: [VISTYPE], values: [1, 2, 3, 4], labels: {4: [not done*]}, lenient: true}
unused: [RG*, CHANGTR, CGTRACK*, PTSTATUS, PTTYPE]
