extends: freesurfer7
title: FreeSurfer 6 volumes (UCSF)
find_in: null
names: [UCSFFSX6]
pipeline: fs6
