title: Neuropathology (read for deaths)
names: [NEUROPATH]
find_in: Neuropathology
key: []
independent_values: true
columns:
  death_year: {from: [NPDODYR], type: year, lenient: true, range: [2000, 2099]}
unused: ["*"]
