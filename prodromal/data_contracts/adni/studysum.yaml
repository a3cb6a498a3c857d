title: Study summary, ADNI3 onward (read for deaths)
names: [STUDYSUM]
find_in: Enrollment
independent_values: true
columns:
  reason: {from: [SDPRIMARY], range: [0, 99], labels: {1: [death]}, lenient: true, required: true}
  reported_on: {from: [SDDATE], type: date, lenient: true, range: [2000-01-01, null]}
unused: [SD*, INC*, EXC*, VERSION, MRIFIND, NVR*, AENUM]
