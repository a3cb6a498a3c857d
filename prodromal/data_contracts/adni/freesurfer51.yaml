extends: freesurfer7
title: FreeSurfer 5.1 volumes (UCSF)
names: [UCSFFSX51]
pipeline: fs51
