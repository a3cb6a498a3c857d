title: Roster of participants
names: [ROSTER]
find_in: Enrollment
key: [phase]
columns:
  ptid: {type: text, case: upper, lenient: true, required: true}
