title: Functional Activities Questionnaire
names: [FAQ]
find_in: Assessments
staging: faq
columns:
  date: {like: form_date}
  visit_code: {like: form_visit}
  shipped_total: {from: [FAQTOTAL], range: [0, 30], required: true}
  # Answer codes, not points. A label ends with its points, which is all that scoring needs.
  faqfinan faqform faqshop faqgame faqbevg faqmeal faqevent faqtv faqrem faqtravl:
    values: [0, 1, 2, 3, 4, 5]
    labels: {0: [normal*], 1: ["*(0)"], 2: ["never*(1)"], 3: ["*(1)"], 4: ["*(2)"], 5: ["*(3)"]}
derived: {faq: total}
