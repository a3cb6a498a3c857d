# R's answers for the prediction pipeline. From this folder:
#   Rscript pipeline_reference.R PATH/paquid_competing.csv
# The cohort is simulated. Of PAQUID, only fitted risks for made-up profiles are stored.
library(survival)
library(splines)

set.seed(5)
n <- 120
cohort <- data.frame(
  age = round(rnorm(n, 72, 6), 1), tau = round(rlnorm(n), 2) + 0.01,
  site = sample(c("a", "b", "c"), n, TRUE, c(0.6, 0.2, 0.2)), phase = sample(1:2, n, TRUE)
)
onset <- ceiling(rexp(n, 0.05 * cohort$phase * sqrt(cohort$tau)))
death <- ceiling(rexp(n, 0.03 * exp((cohort$age - 72) / 8)))
cohort$time <- pmin(onset, death, sample(5:40, n, TRUE))
cohort$status <- ifelse(onset == cohort$time, 1, 2 * (death == cohort$time))

# The chance of the first cause, as [horizon, profile].
incidence <- function(formula, data, profiles, horizons) {
  data$id <- seq_len(nrow(data))
  environment(formula) <- environment()
  fit <- coxph(formula, data, id = id, ties = "breslow")
  summary(survfit(fit, profiles), times = horizons)$pstate[, , 2]
}

stratified <- coxph(
  Surv(time, status == 1) ~ scale(age) + scale(log(tau)) + strata(phase), cohort, ties = "breslow"
)
profiles <- data.frame(age = c(60, 72, 85), tau = c(0.5, 1, 4), phase = c(1, 2, 2))
by_profile <- sapply(1:3, function(i) {
  1 - summary(survfit(stratified, profiles[i, ]), times = c(3, 15))$surv
})
beyond <- c(40, 65, 72, 110)

paquid <- read.csv(commandArgs(TRUE)[1])
scores <- data.frame(DSST = c(10, 27, 50), MMSE = c(20, 27, 30))

jsonlite::write_json(list(
  cohort = cohort,
  matrix = model.matrix(~ ns(age, 3) + bs(tau, 5) + site * log(tau) + age:site, cohort)[, -1],
  beyond = list(age = beyond, basis = predict(ns(cohort$age, 3), beyond)[, ]),
  stratified = list(
    coefficients = unname(coef(stratified)), profiles = profiles, risks = by_profile,
    chi2 = unname(cox.zph(stratified, transform = "rank")$table[, "chisq"])
  ),
  competing = incidence(Surv(time, factor(status)) ~ age + log(tau), cohort, profiles, c(3, 15)),
  paquid = list(
    profiles = scores,
    risks = incidence(Surv(time, factor(status)) ~ DSST + MMSE, paquid, scores, c(3, 5, 10))
  )
), "pipeline_reference.json", digits = 9, dataframe = "columns")
