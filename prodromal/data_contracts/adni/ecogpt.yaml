title: Everyday Cognition, self-report
names: [ECOGPT]
find_in: Assessments
staging: ecog
columns:
  date: {like: form_date}
  visit_code: {like: form_visit}
  # 9 is "don't know".
  memory1-8 lang1-9 visspat1-4 visspat6-7 plan1-5 organ1-6 divatt1-4: &item
    values: [1, 2, 3, 4]
    missing: ["-1", "-4", "9"]
    required: true
  visspat5 visspat8: {<<: *item, required: visuospatial}
  shipped_total: {from: [ECOGPTTOTAL], range: [1, 4]}
derived: {ecog_self: item_mean, ecog_self_shipped: shipped_total}
unused: [ECOG*, CONCERN, STAFFASST, VALIDITY]
