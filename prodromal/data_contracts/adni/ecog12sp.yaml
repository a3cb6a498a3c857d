extends: ecog12pt
title: Everyday Cognition short form, informant report
names: [ECOG12SP]
without: [ecogpt*]
columns:
  ecogsp1-12: {values: [1, 2, 3, 4], missing: ["-1", "-4", "9"], required: true}
derived: {ecog12_informant: item_mean}
