extends: elecsys
title: CSF biomarkers (Roche Elecsys, the 2017 batch)
names: [UPENNBIOMK9]
rank: 2
