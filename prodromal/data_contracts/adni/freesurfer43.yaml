extends: freesurfer7
title: FreeSurfer 4.3 volumes (UCSF)
find_in: null
names: [UCSFFSX]
pipeline: fs43
columns:
  # This table has no rating of the hippocampus itself.
  hippocampus_qc: {from: [TEMPQC]}
