# What all ADNI tables share. docs/contracts.md explains the keys.

# "Confirmed missing" and "not collected". Columns in which these are real values say `missing: []`.
missing: ["-1", "-4"]

# The tables that list everyone, most authoritative first.
census: [roster, ptdemog, registry, adnimerge]

diagnoses_in: dxsum

# What the staging SQL is given of each form, beside its values.
staged_columns:
  [participant_id, source_line, date, phase, visit_code, visit_month, record_id, created_at, edited_at, stamped_at]

# ADNI removed these participants in 2026 and advises against any use of their data.
withdrawn_ids: '^381_S_10\d{3}$'

# Tables of the remote cohorts, whose names end as those of the clinic's tables do.
look_alikes: [RMT_*, BHR_*, REMOTE_*]

# Read from every table that has them.
columns:
  participant_id: {from: [RID], type: serial, required: true, essential: true}
  ptid: {type: text, case: upper, lenient: true}
  phase: {from: [PHASE, COLPROT, PROTOCOLID], type: text, case: upper}
  visit_code: {from: [VISCODE], type: visit}
  visit_month: {from: [VISCODE2], type: visit}
  record_id: {from: [IMAGEUID, LONIUID, ID, RECNO], type: record, lenient: true}
  created_at: {from: [USERDATE], type: timestamp, lenient: true}
  edited_at: {from: [USERDATE2, RUNDATE, PROCESSDATE], type: timestamp, lenient: true}
  stamped_at: {from: [UPDATE_STAMP], type: timestamp, lenient: true}

unused: [SITEID, ORIGPROT, DD_CRF_VERSION_LABEL, LANGUAGE_CODE, HAS_QC_ERROR, SOURCE, SPID, DONE, NDREASON]

# Descriptions that columns borrow with `like`.
kinds:
  form_date: {from: [VISDATE, EXAMDATE], type: date, range: [2000-01-01, null], essential: true, required: when}
  exam_date: {like: form_date, from: [EXAMDATE], required: true}
  # A form with no date column is dated through its visit code.
  form_visit: {from: [VISCODE], type: visit, required: when}
  tick: {values: [0, 1], labels: {1: ["yes"], 0: ["no"]}, lenient: true}
  correct: {values: [0, 1], labels: {1: [correct, "yes"], 0: [incorrect, "no"]}}
  rating: {type: code, values: [Pass, Partial, Fail, Hippocampus Only], essential: true}
  concentration: {range: [0, 1000000], missing: ["-1", "-4", "-5"]}
  suvr: {range: [0.1, 15]}
  pet_qc:
    from: [QC_FLAG]
    values: [-2, -1, 0, 1, 2]
    labels: {2: [pass], 1: [partial*], 0: [fail], -1: [not assessed], -2: [cannot*]}
    missing: ["-4"]
    required: true
    essential: true
  diagnosis:
    type: code
    values: [CN, MCI, Dementia]
    labels:
      CN: ["1", NL, normal, cognitively normal, "* to NL", "* to CN"]
      MCI: ["2", mild cognitive impairment, "* to MCI"]
      Dementia: ["3", AD, DEM, "alzheimer's disease", "* to dementia", "* to AD"]
    missing: ["-1", "-4", "10", TEAM_NODX]
  sex: {from: [PTGENDER], type: code, values: [Male, Female], labels: {Male: ["1"], Female: ["2"]}}
  education: {from: [PTEDUCAT], range: [0, 30]}
  ethnicity:
    from: [PTETHCAT]
    type: code
    values: [Hispanic or Latino, Not Hispanic or Latino, Unknown]
    labels:
      Hispanic or Latino: ["1", hisp/latino]
      Not Hispanic or Latino: ["2", not hisp/latino]
      Unknown: ["3"]
  race:
    from: [PTRACCAT]
    type: codes
    values:
      - American Indian or Alaska Native
      - Asian
      - Native Hawaiian or Pacific Islander
      - Black or African American
      - White
      - More than one race
      - Unknown
    labels:
      American Indian or Alaska Native: ["1", am* indian*]
      Asian: ["2"]
      Native Hawaiian or Pacific Islander: ["3", "8", "9", "*hawaiian*", "*pacific islander"]
      Black or African American: ["4", black]
      White: ["5"]
      More than one race: ["6", more than one]
      Unknown: ["7"]
