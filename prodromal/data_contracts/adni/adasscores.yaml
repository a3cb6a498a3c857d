extends: adas
title: ADAS-Cog, ADNI1 (to April 2025)
find_in: null
names: [ADASSCORES]
since: 2005
replaces: [adas, adas_totals]
columns:
  adas11: {from: [TOTAL11]}
  adas13: {from: [TOTALMOD]}
  adas_word_recall: {from: [Q1]}
  adas_commands: {from: [Q2]}
  adas_construction: {from: [Q3]}
  adas_delayed_recall: {from: [Q4]}
  adas_naming: {from: [Q5]}
  adas_ideational_praxis: {from: [Q6]}
  adas_orientation: {from: [Q7]}
  adas_word_recognition: {from: [Q8]}
  adas_instructions: {from: [Q9]}
  # Items 10 and 12 are the other way round in later tables, and cancellation is 13 there.
  adas_spoken_language: {from: [Q10]}
  adas_word_finding: {from: [Q11]}
  adas_comprehension: {from: [Q12]}
  adas_cancellation: {from: [Q14]}
