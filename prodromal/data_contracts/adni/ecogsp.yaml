extends: ecogpt
title: Everyday Cognition, informant report
names: [ECOGSP]
columns:
  shipped_total: {from: [ECOGSPTOTAL]}
derived: {ecog_informant: item_mean, ecog_informant_shipped: shipped_total}
