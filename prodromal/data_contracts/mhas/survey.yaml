# One wave of the Mexican Health and Aging Study, with Mex-Cog. docs/surveys.md explains the keys.
name: mhas
person: [cunicah|unhhid, np]
# The household as first sampled. Couples who part get different sub-households, but keep this.
household: [cunicah|unhhid]

tables:
  persons:
    label: The core interview of each person
    files: [sect_a_*, conjunto_de_datos_sect_a_*]
  households:
    label: The core interview of each household
    files: [sect_g_*, conjunto_de_datos_sect_g_*]
    key: [cunicah|unhhid, "subhog_[0-9][0-9]"]
  informant:
    label: Mex-Cog informant interview
    files: [informant*, mex*cog*informant*, entrevista*informante*, conjunto_de_datos_*informante*]
    tests: true
  mex_cog:
    label: Mex-Cog cognitive assessment
    files:
      - cognitive_assessment*
      - mex_cog*
      - mexcog*
      - evaluacion_cognitiva*
      - conjunto_de_datos_*evaluacion_cognitiva*
    tests: true

# A question's name is its section's letters and then a digit, which cunicah and edad_21 are not.
domains:
  demographics:
    label: Demographics (A)
    variables: a[0-9]* age_[0-9]* edad_[0-9]* sex_[0-9]* sexo_[0-9]* genero educacion yrschool
  childhood: {label: Childhood and background (AA), variables: "aa[0-9]*"}
  children: {label: Children living elsewhere (B), variables: "b[0-9]*"}
  health: {label: Health (C), variables: "c[0-9]*"}
  health_services: {label: Health services and insurance (D), variables: "d[0-9]*"}
  cognition: {label: Cognition (E), variables: "e[0-9]* memoria_*", role: cognition}
  proxy_cognition: {label: Cognition reported by a proxy (PC), variables: "pc[0-9]*", role: cognition}
  parents: {label: Parents and help to them (F), variables: "f[0-9]*"}
  family: {label: Family and help between generations (G), variables: "g[0-9]*"}
  functioning: {label: Daily functioning (H), variables: "h[0-9]*"}
  employment: {label: Employment (I), variables: "i[0-9]*"}
  housing: {label: Housing (J), variables: "j[0-9]*"}
  income: {label: "Pensions, income and assets (K)", variables: "k[0-9]*"}
  body: {label: Body measurements (L), variables: "l[0-9]*"}
  widowhood: {label: Widowhood (SA), variables: "sa[0-9]*"}
  design:
    label: Identifiers, weights and fieldwork
    variables: unhhidnp rahhidnp ps3 acthog ent2 tipent_* fallecido_* factori_* factorh_* est_dis* upm*
    role: design

female: {variables: sex_?? sexo_?? genero, codes: {1: 0, 2: 1}}
education: {variables: yrschool}

codes:
  # Stata's extended missing values, as the Gateway to Global Aging Data uses them.
  - variables: "*"
    missing: {.d: dont_know, .r: refused, .s: not_asked, .n: not_asked, .u: not_asked}
  - variables: age_?? edad_??
    range: [0, 125]
    missing: {888: refused, 999: dont_know}
  - variables: yrschool
    range: [0, 40]
    missing: {88: refused, 99: dont_know}
