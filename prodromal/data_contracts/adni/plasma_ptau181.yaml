title: Plasma p-tau181 (Gothenburg)
names: [UGOTPTAU181]
find_in: Biospecimen > Biospecimen Results
staging: plasma_ptau181
key: [date]
columns:
  date: {like: exam_date}
  comment: {type: text, case: upper}
  plasma_ptau181_gothenburg: {like: concentration, from: [PLASMAPTAU181], required: true}
limits: {plasma_ptau181_gothenburg: flag}
unused: [VID]
