title: Plasma NfL (Gothenburg)
names: [BLENNOWPLASMANFLLONG]
find_in: Biospecimen > Biospecimen Results
key: [date, record_id]
columns:
  date: {like: exam_date}
  plasma_nfl_gothenburg: {like: concentration, from: [PLASMA_NFL], required: true}
unused: [DRAW_DATE, DRAW_TIME, COMMENT]
