title: Early discontinuation, ADNI1 to ADNI2 (read for deaths)
names: [TREATDIS]
find_in: Enrollment
key: [phase, record_id]
independent_values: true
columns:
  # Several codes can be given. Death is 2 in ADNI1, but 1 in ADNIGO and ADNI2.
  phase: {from: [PHASE, COLPROT, PROTOCOLID], type: text, case: upper, required: true}
  reasons: {from: [WDREASON], type: text, required: true}
  reported_on: {from: [EXAMDATE], type: date, lenient: true, range: [2000-01-01, null]}
  reported_in: {from: [EXAMDATEYR_DRVD, EXAMDATE], type: year, lenient: true, range: [2000, 2099]}
unused: [WD*]
