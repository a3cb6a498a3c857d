# The US National Health and Nutrition Examination Survey of the National Center for Health
# Statistics, in the two cycles with the cognitive battery. docs/surveys.md explains the keys.
name: nhanes
person: [seqn]
# 2011-12 and 2013-14.
cycles: [G, H]
# A transport file has no value labels.
needs_codes: true

tables:
  demo: {files: DEMO, domain: demographics}
  cfq: {files: CFQ, label: Cognitive tests, tests: true}
  acq: {files: ACQ, domain: language}
  alq: {files: ALQ, domain: alcohol}
  bpq: {files: BPQ, domain: blood_pressure}
  cdq: {files: CDQ, domain: cardiovascular}
  dbq: {files: DBQ, domain: diet}
  diq: {files: DIQ, domain: diabetes}
  dlq: {files: DLQ, domain: disability, cycles: H}
  dpq: {files: DPQ, domain: depression}
  fsq: {files: FSQ, domain: food_security}
  hiq: {files: HIQ, domain: insurance}
  hoq: {files: HOQ, domain: housing}
  hsq: {files: HSQ, domain: current_health}
  huq: {files: HUQ, domain: health_services}
  inq: {files: INQ, domain: income}
  kiq_u: {files: KIQ_U, domain: kidney}
  mcq: {files: MCQ, domain: conditions}
  ocq: {files: OCQ, domain: occupation}
  ohq: {files: OHQ, domain: oral_health}
  paq: {files: PAQ, domain: activity}
  pfq: {files: PFQ, domain: functioning}
  slq: {files: SLQ, domain: sleep}
  smq: {files: SMQ, domain: smoking}
  whq: {files: WHQ, domain: weight}

domains:
  cognition:
    label: Memory and concentration, self-reported
    variables: mcq084 mcq380 pfq057 dlq040 dpq070
    role: cognition
  design:
    label: Weights, strata and fieldwork
    variables: sddsrvyr ridstatr ridexmon wt*2yr sdmv* ?ialang* ?iaproxy ?iaintrp ??aquex* hiq105 smd093
    role: design
  demographics: {label: Demographics}
  language: {label: Language use}
  alcohol: {label: Alcohol}
  blood_pressure: {label: Blood pressure and cholesterol}
  cardiovascular: {label: Cardiovascular symptoms}
  diet: {label: Diet behaviour}
  diabetes: {label: Diabetes}
  disability: {label: Disability}
  depression: {label: Depression}
  food_security: {label: Food security}
  insurance: {label: Health insurance}
  housing: {label: Housing}
  current_health: {label: Current health}
  health_services: {label: Use of health care}
  income: {label: Income}
  kidney: {label: Kidney and urology}
  conditions: {label: Medical conditions}
  occupation: {label: Occupation}
  oral_health: {label: Oral health}
  activity: {label: Physical activity}
  functioning: {label: Physical functioning}
  sleep: {label: Sleep}
  smoking: {label: Smoking}
  weight: {label: Weight history}

# Education is asked as a level, not in years, so it stays among the answers.
female: {variables: riagendr, codes: {1: 0, 2: 1}}

# What the codebooks of these two cycles say of each variable, so that the transport files suffice.
codes:
  - kind: categorical
    variables: acd011b acd011c aialanga cdq009b cdq009c cdq009d cdq009e cdq009f cdq009g cdq009h
      cfalang cfastat cfdapp cfdccs cfddpp dbq073b dbq073c dbq073d dbq073e dbq073u dbq223b dbq223c
      dbq223d dbq223e dbq223u diq060u diq175b diq175c diq175d diq175e diq175f diq175g diq175h
      diq175i diq175j diq175k diq175l diq175m diq175n diq175o diq175p diq175q diq175r diq175s
      diq175t diq175u diq175v diq175w diq175x diq260u diq350u dmdhrgnd fiaintrp fialang fiaproxy
      fsdad fsdch fsdhh hiq031aa hiq031b hiq031c hiq031d hiq031e hiq031f hiq031g hiq031h hiq031i
      hiq031j hiq105 hsaquex miaintrp mialang miaproxy ocd231 ocd241 ocd391 ocd392 ohq555u ohq560u
      ohq570u ohq575u ohq585u ohq590u ohq780b ohq780c ohq780d ohq780e ohq780f ohq780g ohq780h
      ohq780i ohq780j ohq780k paaquex paq724aa paq724ab paq724ac paq724ad paq724ae paq724af paq724b
      paq724c paq724cm paq724d paq724e paq724f paq724g paq724h paq724i paq724j paq724k paq724l
      paq724m paq724n paq724o paq724p paq724q paq724r paq724s paq724t paq724u paq724v paq724w
      paq724x paq724y paq724z paq759b paq759c paq759d paq759e paq759f paq759g paq759h paq759i
      paq759j paq759k paq759l paq759m paq759n paq759o paq759p paq759q paq759r paq759s paq759t
      paq759u paq759v paq772b paq772c riagendr ridexmon ridexprg ridreth1 ridreth3 ridstatr sddsrvyr
      siaintrp sialang siaproxy smaquex2 smd100fl smd100ln smd100mn whd080b whd080c whd080d whd080e
      whd080f whd080g whd080h whd080i whd080j whd080k whd080l whd080m whd080n whd080o whd080p
      whd080q whd080r whd080s whd080t whd080u whd100b whd100c whd100d whd100e whd100f whd100g
      whd100h whd100i whd100j whd100k whd100l whd100m whd100n whd100o whd100p whd100q whd100r
      whd100s whd100t whq280b whq280c whq280d whq280e
  - kind: categorical
    missing: {5: refused}
    variables: cfdarnc cfdcrnc cfddrnc
  - kind: categorical
    missing: {7: refused, 9: dont_know}
    variables: acd040 acd110 agq030 alq101 alq110 alq120u alq141u alq151 bpq020 bpq030 bpq040a
      bpq050a bpq056 bpq057 bpq059 bpq060 bpq070 bpq080 bpq090d bpq100d cbq505 cbq535 cbq540 cbq545
      cbq550 cbq552 cbq580 cbq585 cbq590 cbq595 cbq596 cbq600 cbq605 cbq606 cbq610 cbq611 cdq001
      cdq002 cdq003 cdq004 cdq005 cdq006 cdq008 cdq010 dbq010 dbq197 dbq229 dbq235a dbq235b dbq235c
      dbq301 dbq330 dbq360 dbq370 dbq390 dbq400 dbq421 dbq424 dbq700 diq010 diq050 diq070 diq080
      diq160 diq170 diq172 diq180 diq230 diq240 diq275 diq360 dlq010 dlq020 dlq040 dlq050 dlq060
      dlq080 dmdcitzn dmdeduc2 dmdhredu dmdhsedu dmqadfc dmqmiliz dpq010 dpq020 dpq030 dpq040 dpq050
      dpq060 dpq070 dpq080 dpq090 dpq100 fsd032a fsd032b fsd032c fsd032d fsd032e fsd032f fsd041
      fsd052 fsd061 fsd071 fsd081 fsd092 fsd102 fsd111 fsd122 fsd132 fsd141 fsd146 fsd151 fsd230
      fsd650zc fsd650zw fsd660zc fsd660zw fsd675 fsd680 fsq012 fsq162 fsq165 fsq171 fsq690 hiq011
      hiq210 hiq260 hiq270 hoq065 hsd010 hsq500 hsq510 hsq520 hsq571 hsq590 huq010 huq020 huq030
      huq040 huq060 huq071 huq090 indfmmpc inq012 inq020 inq030 inq060 inq080 inq090 inq132 inq140
      inq150 inq244 kiq005 kiq010 kiq022 kiq025 kiq026 kiq042 kiq044 kiq046 kiq050 kiq052 kiq430
      kiq450 kiq470 kiq480 mcd093 mcq010 mcq035 mcq040 mcq050 mcq051 mcq053 mcq070 mcq075 mcq080
      mcq082 mcq084 mcq086 mcq092 mcq140 mcq149 mcq160a mcq160b mcq160c mcq160d mcq160e mcq160f
      mcq160g mcq160k mcq160l mcq160m mcq160n mcq160o mcq170k mcq170l mcq170m mcq195 mcq203 mcq220
      mcq300a mcq300b mcq300c mcq365a mcq365b mcq365c mcq365d mcq370a mcq370b mcq370c mcq370d mcq380
      ocd150 ocd390g ocq210 ocq275 ocq510 ocq530 ocq550 ocq570 ohq033 ohq555g ohq560g ohq565 ohq575g
      ohq580 ohq590g ohq610 ohq612 ohq614 ohq620 ohq640 ohq680 ohq770 ohq835 ohq845 ohq848g ohq849
      ohq850 ohq855 ohq860 ohq865 ohq880 ohq885 ohq895 ohq900 paq605 paq620 paq635 paq650 paq665
      paq679 paq722 paq740 paq742 paq744 paq746 paq748 paq750 paq755 paq762 paq764 paq766 paq770
      paq772a pfq020 pfq030 pfq033 pfq041 pfq049 pfq051 pfq054 pfq057 pfq059 pfq061a pfq061b pfq061c
      pfq061d pfq061e pfq061f pfq061g pfq061h pfq061i pfq061j pfq061k pfq061l pfq061m pfq061n
      pfq061o pfq061p pfq061q pfq061r pfq061s pfq061t pfq090 slq050 slq060 smd093 smq020 smq040
      smq050u smq077 smq664b smq664c smq664m smq664o smq664w smq670 smq852u whq030 whq040 whq060
      whq070 whq090 whq210 whq270 whq280a
  - kind: categorical
    missing: {77: refused, 99: dont_know}
    variables: acd011a cdq009a dbq073a dbq223a diq175a diq291 dmdborn4 dmdeduc3 dmdhrbr4 dmdhrmar
      dmdmartl dmdyrsus hiq031a huq041 huq050 huq051 huq061 ind235 ind247 indfmin2 indhhin2 mcq230a
      mcq230b mcq230c mcq230d ocq260 ocq380 ohq030 ohq780a ohq848q paq677 paq678 paq710 paq715
      paq724a paq731 paq759a pfq063a pfq063b pfq063c pfq063d pfq063e smq078 smq621 smq660 smq661
      smq665a smq665b smq665c smq665d whd080a whd100a
  - kind: numeric
    variables: cfdast cfdcir cfdcit1 cfdcit2 cfdcit3 cfdcsr cfdcst1 cfdcst2 cfdcst3 cfdds dmdfmsiz
      dmdhhsiz dmdhhsza dmdhhszb dmdhhsze dmdhrage indfmmpi indfmpir ridagemn ridageyr ridexagm
      ridexagy sdmvpsu sdmvstra smd100co smd100ni smd100tr wtint2yr wtmec2yr
  - kind: numeric
    missing: {77: refused, 99: dont_know}
    variables: fsd012n fsq695 hsq470 hsq480 hsq490 hsq493 hsq496 hsq580 mcq151 ohq870 ohq875 paq610
      paq625 paq640 paq655 paq670 paq706 sld010h smd630 smd641
  - kind: numeric
    missing: {777: refused, 999: dont_know}
    variables: alq120q alq130 alq141q alq155 alq160 bpd035 did040 did060 did260 diq280 fsd670zc
      fsd670zw hod050 kid028 mcq206 mcq240dk smd030 smd055 smd057 smd650 smq848
  - kind: numeric
    missing: {5555: off_scale, 6666: off_scale, 7777: refused, 9999: dont_know}
    variables: did320
  - kind: numeric
    missing: {6666: off_scale, 7777: refused, 9999: dont_know}
    variables: did310d did310s did330
  - kind: numeric
    missing: {7777: refused, 9999: dont_know}
    variables: bpd058 dbd381 dbd411 dbd895 dbd900 dbd905 dbd910 did250 did341 did350 diq300d diq300s
      ocq520 ocq540 ocq560 ocq580 ohq555q ohq560q ohq570q ohq575q ohq585q ohq590q pad615 pad630
      pad645 pad660 pad675 pad680 pad733 smq852q whd010 whd020 whd050 whd110 whd120 whd130 whd140
  - kind: numeric
    missing: {55555: dont_know, 66666: dont_know, 77777: refused, 99999: dont_know}
    variables: fsd225
  - kind: numeric
    missing: {77777: refused, 99999: dont_know}
    variables: fsq235 hud080 mcq025 mcq180a mcq180b mcq180c mcq180d mcq180e mcq180f mcq180g mcq180k
      mcq180l mcq180m mcq180n mcq240a mcq240aa mcq240b mcq240bb mcq240c mcq240cc mcq240d mcq240dd
      mcq240e mcq240f mcq240g mcq240h mcq240i mcq240j mcq240k mcq240l mcq240m mcq240n mcq240o
      mcq240p mcq240q mcq240r mcq240s mcq240t mcq240u mcq240v mcq240w mcq240x mcq240y mcq240z ocd270
      ocd395 ocq180 smq050q whd045 whd220 whq150
  - kind: numeric
    missing: {777777: refused, 999999: dont_know}
    variables: dbd030 dbd041 dbd050 dbd055 dbd061
  - kind: text
    variables: smd100br smdupca
  # Less than 1 year, or 1 month.
  - {variables: alq155 did040 did060, amounts: {666: 0}}
  # More than 21 meals.
  - {variables: dbd895 dbd900, amounts: {5555: 22}}
  # 60 or more months.
  - {variables: fsd670zw, amounts: {666: 60}}
  # 50 years or more.
  - {variables: smq050q, amounts: {66666: 50}}
  # Ages at which something happened, where 0 is "never" or "not yet".
  - {variables: dbd030 dbd041 dbd050 dbd055 dbd061 smd030, missing: {0: off_scale}}
