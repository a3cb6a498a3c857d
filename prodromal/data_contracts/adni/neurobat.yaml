title: Neuropsychological battery
names: [NEUROBAT]
find_in: Assessments
staging: neurobat
independent_values: true
columns:
  date: {like: form_date}
  visit_code: {like: form_visit}
  avtot1-5: {range: [0, 15], required: true}
  ravlt_delayed: {from: [AVDEL30MIN], range: [0, 15], required: true}
  ravlt_recognition: {from: [AVDELTOT], range: [0, 15]}
  logical_memory_immediate: {from: [LIMMTOTAL], range: [0, 25]}
  logical_memory_delayed: {from: [LDELTOTAL], range: [0, 25], required: true}
  trails_a: {from: [TRAASCOR], range: [0, 999]}
  trails_b: {from: [TRABSCOR], range: [0, 999]}
  animal_fluency: {from: [CATANIMSC], range: [0, 100]}
  digit_symbol: {from: [DIGITSCOR], range: [0, 133]}
  boston_naming: {from: [BNTTOTAL], range: [0, 30]}
  mint: {from: [MINTTOTAL], range: [0, 32]}
derived:
  ravlt_immediate: five_trials
  ravlt_learning: learning
  ravlt_forgetting: forgetting
  ravlt_percent_forgetting: percent_forgetting
unused: [CLOCK*, COPY*, LMSTORY, LIMM*, LDEL*, AV*, DSPAN*, CAT*, TRA*, BNT*, ANART*, MINT*]
