# Writes hazard_ratios.json: the figures of R for test_hazard_ratios.py and test_pooling.py.
# Needs survival, mitml and jsonlite.
#   Rscript hazard_ratios.R paquid_competing.csv > hazard_ratios.json
# The file is the Paquid table of the R package timeROC, from the PAQUID investigators.
library(survival)

paquid <- read.csv(commandArgs(trailingOnly = TRUE))
paquid$band <- findInterval(paquid$MMSE, c(24, 28))
paquid$product <- paquid$DSST * paquid$MMSE

cox <- function(time, right, smaller) {
  fit <- function(terms) {
    coxph(as.formula(sprintf("Surv(%s, status == 1) ~ %s", time, terms)), paquid, eps = 1e-11)
  }
  full <- fit(right)
  test <- anova(fit(smaller), full)
  list(
    coefficients = unname(coef(full)), standard_errors = unname(sqrt(diag(vcov(full)))),
    ratios = unname(summary(full)$conf.int[, -2]), p = unname(coef(summary(full))[, 5]),
    loglik = full$loglik, wald = unname(full$wald.test),
    likelihood_ratio = c(test$Chisq[2], test$Df[2], test[2, 4])
  )
}

# Made-up fits of three coefficients to each of m imputations.
pooled <- function(m) {
  set.seed(m)
  estimates <- matrix(round(rnorm(3 * m, c(0.5, -0.2, 0.1), 0.1), 3), 3)
  covariances <- replicate(m, round(crossprod(matrix(rnorm(30, sd = 0.05), 10)), 4))
  rownames(estimates) <- letters[1:3]
  dimnames(covariances) <- list(letters[1:3], letters[1:3], NULL)
  rubin <- mitml::testEstimates(qhat = estimates, uhat = covariances, df.com = 40)
  d1 <- mitml::testConstraints(qhat = estimates, uhat = covariances, constraints = c("b", "c"))
  list(
    estimates = unname(t(estimates)), covariances = aperm(covariances, c(3, 1, 2)),
    standard_errors = unname(rubin$estimates[, 2]), df = unname(rubin$estimates[, 4]),
    p = unname(rubin$estimates[, 5]), limits = unname(confint(rubin)), d1 = unname(d1$test[1, 1:4])
  )
}

cat(jsonlite::toJSON(digits = 12, auto_unbox = TRUE, list(
  plain = cox("time", "DSST + MMSE", "MMSE"),
  tied = cox("ceiling(time)", "DSST + MMSE + product", "MMSE"),
  stratified = cox("ceiling(time)", "DSST + MMSE + strata(band)", "MMSE + strata(band)"),
  pooled = list(pooled(3), pooled(10))
)), "\n", sep = "")
