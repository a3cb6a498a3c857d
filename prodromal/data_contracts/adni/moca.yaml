title: Montreal Cognitive Assessment
names: [MOCA]
find_in: Assessments
staging: moca
columns:
  # DATE is an orientation item here, not the date of the test.
  date: {like: form_date}
  visit_code: {like: form_visit}
  shipped_total: {from: [MOCA], range: [0, 30], required: score}
  trails cube clockcon clockno clockhan lion rhino camel digfor digback: &item
    like: correct
    together: items
  repeat1-2 abstran absmeas serial1-5 month year day place city: *item
  knows_date: {<<: *item, from: [DATE]}
  letters ffluency: {range: [0, 100], required: score, together: items}
  delw1-5:
    together: items
    values: [0, 1, 2, 3]
    labels: {0: [incorrect], 1: ["*no cue"], 2: ["*category cue"], 3: ["*choice cue"]}
derived: {moca: total}
unused: [IMMT*]
