extends: recadv
title: Adverse events, ADNI3 onward (read for deaths)
names: [ADVERSE]
columns:
  died: {from: [SAEDEATH]}
  outcome: {from: [AEOUTCOME], range: [0, 99], labels: {5: [fatal, death]}, lenient: true}
unused: [AE*, SAE*]
