title: Diagnostic summary
names: [DXSUM, DXSUM_PDXCONV, DXSUM_PDXCONV_ADNIALL]
find_in: Assessments > Diagnosis
staging: dxsum
independent_values: true
columns:
  date: {like: form_date, from: [EXAMDATE, VISDATE]}
  visit_code: {like: form_visit}
  stated: {like: diagnosis, from: [DIAGNOSIS], required: diagnosis}
  # Old downloads record ADNI1 in DXCURREN, and ADNIGO and ADNI2 as a change of state.
  dxcurren: {like: diagnosis, required: diagnosis}
  dxchange:
    like: diagnosis
    required: diagnosis
    labels:
      CN: ["1", "7", "9", "* to NL", "*stable*NL"]
      MCI: ["2", "4", "8", "* to MCI", "*stable*MCI"]
      Dementia: ["3", "5", "6", "* to dementia", "*stable*dementia"]
  dxmdue dxddue: {values: [1, 2], labels: {1: ["*alzheimer*"], 2: ["*other*"]}, lenient: true}
  dxad: {like: tick}
unused: [DX*]
