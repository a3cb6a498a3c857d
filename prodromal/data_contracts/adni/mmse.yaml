title: Mini-Mental State Examination
names: [MMSE]
find_in: Assessments
columns:
  date: {like: form_date}
  visit_code: {like: form_visit}
  mmse: {from: [MMSCORE], range: [0, 30], required: true}
unused: [MM*, WORD*, WORLDSCORE]
