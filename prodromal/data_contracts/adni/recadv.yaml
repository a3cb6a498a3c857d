title: Adverse events, ADNI1 to ADNI2 (read for deaths)
names: [RECADV]
find_in: Medical History
key: [phase, record_id]
independent_values: true
columns:
  died: {like: tick, from: [AEHDEATH], required: true}
  # A whole date, a partial one or a bare year, depending on the download.
  death_date: {from: [AEHDTHDT], type: date, lenient: true, range: [2000-01-01, null]}
  death_year: {from: [AEHDTHDT], type: year, lenient: true, range: [2000, 2099], required: true}
unused: [AE*, VISDATE, EXAMDATE]
