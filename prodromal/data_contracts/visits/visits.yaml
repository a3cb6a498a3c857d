title: Visits
names: []
key: [date, day, age]
independent_values: true
# Every other numeric column becomes a variable.
open_columns: true
columns:
  date: {type: date, range: [1900-01-01, null], required: time, essential: true}
  day: {range: [-40000, 40000], required: time, essential: true}
  age: {range: [0, 125], required: time}
  diagnosis:
    # Numeric codes are refused: cohorts differ on whether 1 means CN or MCI.
    type: code
    values: [CN, MCI, Dementia]
    labels:
      CN: [NL, CU, SMC, normal, cognitively normal, unimpaired, cognitively unimpaired]
      MCI: [EMCI, LMCI, mild cognitive impairment]
      Dementia: [AD, DEM, demented]
  female: {values: [0, 1], labels: {1: [f, female, woman, "yes"], 0: [m, male, man, "no"]}}
  education: {range: [0, 40]}
  apoe4: {values: [0, 1, 2]}
  site: {type: text}
  # The time of death, on the same clock as the visits.
  death_date: {type: date, range: [1900-01-01, null]}
  death_day: {range: [-40000, 40000]}
  death_age: {range: [0, 125]}
unused: ["UNNAMED: *", ...1, SOURCE_LINE]
