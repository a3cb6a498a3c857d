extends: freesurfer7
title: FreeSurfer 6 volumes (UCSF)
names: [UCSFFSX6]
pipeline: fs6
