title: Demographics
names: [PTDEMOG]
find_in: Subject Characteristics
traits: [female, education, birth_date, race, ethnicity]
independent_values: true
columns:
  date: {like: form_date, required: false, essential: false}
  sex: {like: sex, required: true}
  education: {like: education, required: true}
  ethnicity: {like: ethnicity}
  race: {like: race}
  born_in: {from: [PTDOB], type: month, range: [1890-01-01, 1999-12-01], required: birth}
  birth_year: {from: [PTDOBYY], type: year, range: [1890, 1999], required: birth}
  birth_month:
    from: [PTDOBMM]
    values: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
unused: [PT*]
