# Writes risk_reference.json: what R's riskRegression and cmprsk make of two fixed risk scores on
# the PAQUID extract that comes with the R package timeROC. The data themselves are not stored.
# Run from the repository's root: Rscript tests/stats/risk_reference.R paquid_competing.csv
suppressMessages({
  library(riskRegression)
  library(prodlim)
  library(survival)
  library(cmprsk)
})
paquid <- read.csv(commandArgs(trailingOnly = TRUE)[1])
# Some equal times differ in their last digit, and these packages would not see the tie.
paquid$time <- round(paquid$time, 10)
thresholds <- c(0.05, 0.1, 0.2)

incidence <- function(data, horizon) {
  if (!any(data$status == 1)) return(0)
  timepoints(cuminc(data$time, data$status), horizon)$est["1 1", 1]
}

assess <- function(data, horizon) {
  risks <- list(
    dsst = plogis(-2 + 0.25 * horizon - 0.08 * data$DSST),
    mmse = plogis(2 + 0.25 * horizon - 0.23 * data$MMSE)
  )
  score <- Score(
    risks, Hist(time, status) ~ 1, data, times = horizon, cause = 1, summary = "ipa",
    cens.model = "km"
  )
  censoring <- ipcw(
    Surv(time, status > 0) ~ 1, data.frame(data), method = "marginal", times = horizon,
    subject.times = data$time, keep = NULL
  )
  weight <- ifelse(
    data$time > horizon, 1 / censoring$IPCW.times, (data$status > 0) / censoring$IPCW.subject.times
  )
  case <- data$time <= horizon & data$status == 1

  models <- lapply(setNames(nm = names(risks)), function(name) {
    risk <- risks[[name]]
    brier <- score$Brier$score[model == name]
    auc <- score$AUC$score[model == name]
    group <- cut(risk, c(-Inf, quantile(risk, 1:3 / 4), Inf))
    log_odds <- qlogis(pmax(risk, 1e-4))
    list(
      brier = brier$Brier, brier_se = brier$se, scaled_brier = brier$IPA,
      auc = auc$AUC, auc_se = auc$se, expected = mean(risk),
      slope = coef(glm(case ~ log_odds, quasibinomial, weights = weight, epsilon = 1e-13))[[2]],
      group_expected = as.vector(tapply(risk, group, mean)),
      group_observed = unname(sapply(split(data, group), incidence, horizon)),
      net_benefit = sapply(thresholds, function(t) {
        if (!any(risk >= t)) return(0)
        among_treated <- incidence(data[risk >= t, ], horizon)
        mean(risk >= t) * (among_treated - (1 - among_treated) * t / (1 - t))
      })
    )
  })
  list(
    horizon = horizon, observed = incidence(data, horizon), models = models,
    auc_difference_se = score$AUC$contrasts$se,
    brier_difference_se = score$Brier$contrasts[reference == "dsst"]$se
  )
}

# In whole years, events, deaths and censorings tie with each other and with the horizon.
variant <- function(whole_years, deaths) {
  data <- transform(paquid, time = if (whole_years) ceiling(time) else time)
  if (!deaths) data$status[data$status == 2] <- 0
  data <- data[order(data$time, -(data$status > 0)), ]
  horizons <- lapply(c(3, 5, 10), assess, data = data)
  list(whole_years = whole_years, deaths = deaths, horizons = horizons)
}
results <- list(
  versions = sapply(c("riskRegression", "cmprsk"), function(p) as.character(packageVersion(p))),
  thresholds = thresholds,
  variants = Map(variant, c(FALSE, TRUE, FALSE, TRUE), c(TRUE, TRUE, FALSE, FALSE))
)
jsonlite::write_json(results, "tests/stats/risk_reference.json", digits = 12, auto_unbox = TRUE)
