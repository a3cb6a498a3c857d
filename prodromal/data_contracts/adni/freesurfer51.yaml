extends: freesurfer7
title: FreeSurfer 5.1 volumes (UCSF)
find_in: null
names: [UCSFFSX51]
pipeline: fs51
