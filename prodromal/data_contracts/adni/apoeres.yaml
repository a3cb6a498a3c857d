title: APOE genotype
names: [APOERES]
find_in: Biospecimen > Biospecimen Results
key: []
traits: [apoe4]
columns:
  genotype: {type: genotype, required: genotype}
  apgen1-2: {values: [2, 3, 4], required: genotype, together: alleles}
unused: [AP*]
