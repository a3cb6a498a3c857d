extends: elecsys
title: CSF biomarkers (Roche Elecsys, the 2017 batch)
find_in: null
names: [UPENNBIOMK9]
rank: 2
