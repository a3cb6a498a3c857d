title: ADAS-Cog with items
names: [ADAS]
find_in: Assessments
instrument: adas
since: 2026
replaces: [adas_totals, adas_adnigo23, adasscores, raw.adas_adni1]
columns:
  date: {like: form_date}
  visit_code: {like: form_visit}
  adas11: {from: [TOTSCORE], range: [0, 70], required: true}
  adas13: {from: [TOTAL13], range: [0, 85], required: true}
  adas_word_recall: {from: [Q1SCORE], range: [0, 10], required: true}
  adas_commands: {from: [Q2SCORE], range: [0, 5], required: true}
  adas_construction: {from: [Q3SCORE], range: [0, 5], required: true}
  adas_delayed_recall: {from: [Q4SCORE], range: [0, 10], required: true}
  adas_naming: {from: [Q5SCORE], range: [0, 5], required: true}
  adas_ideational_praxis: {from: [Q6SCORE], range: [0, 5], required: true}
  adas_orientation: {from: [Q7SCORE], range: [0, 8], required: true}
  adas_word_recognition: {from: [Q8SCORE], range: [0, 12], required: true}
  adas_instructions: {from: [Q9SCORE], range: [0, 5], required: true}
  adas_comprehension: {from: [Q10SCORE], range: [0, 5], required: true}
  adas_word_finding: {from: [Q11SCORE], range: [0, 5], required: true}
  adas_spoken_language: {from: [Q12SCORE], range: [0, 5], required: true}
  adas_cancellation: {from: [Q13SCORE], range: [0, 5], required: true}
unused: ["Q[0-9]*", WORDLIST, TIMEEND, TIMEBEGAN, DATE]
