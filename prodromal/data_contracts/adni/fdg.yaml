title: FDG PET (UC Berkeley)
names: [UCBERKELEYFDG_8MM, UCBERKELEYFDG]
find_in: Imaging > PET Image Analysis
staging: fdg
key: [date, region, side]
columns:
  date: {like: exam_date}
  region:
    from: [ROINAME]
    type: code
    values: [MetaROI, Reference, Angular, Temporal, CingulumPost]
    labels: {Reference: ["*pons*vermis"]}
    required: true
  side: {from: [ROILAT], type: text, case: upper}
  uptake: {from: [MEAN], range: [0.01, 100], required: true}
derived: {fdg: ratio}
unused: [MAX, MIN, MEDIAN, MODE, STDEV, "*VOX", UID]
