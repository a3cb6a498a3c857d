# Writes reference.json: a simulated, heavily tied cohort and what R's survival package makes of it.
# Run from the repository's root: Rscript tests/stats/reference.R
library(survival)
set.seed(1)
n <- 80
a <- round(rnorm(n), 1)
b <- rbinom(n, 1, 0.4)
onset <- ceiling(rexp(n, 0.1 * exp(0.6 * a + 0.5 * b)))
last_visit <- sample(0:20, n, replace = TRUE)
cohort <- data.frame(
  time = pmin(onset, last_visit), event = as.integer(onset <= last_visit),
  a = a, b = b, group = sample(c("low", "middle", "high"), n, replace = TRUE)
)
y <- Surv(cohort$time, cohort$event)

counts <- function(...) {
  fit <- concordance(y ~ a, reverse = TRUE, ...)
  list(c = fit$concordance, pairs = unname(fit$count[1:3]))
}
curve <- survfit(y ~ 1, conf.type = "log-log")
groups <- survdiff(y ~ cohort$group)

standardise <- function(x) (x - mean(x)) / sqrt(mean((x - mean(x))^2))
za <- standardise(a)
zb <- standardise(b)
exact <- coxph.control(eps = 1e-11)
plain <- coxph(y ~ za + zb, ties = "breslow", control = exact)
trend_test <- cox.zph(plain, transform = "rank")

# cox.zph (3.5-3) copies a ridge penalty off the diagonal too, so the penalised test is put
# together from R's score and information at each event time.
theta <- 0.05 * n
ridged <- coxph(y ~ ridge(za, zb, theta = theta, scale = FALSE), ties = "breslow", control = exact)
held <- coxph(y ~ za + zb, ties = "breslow", init = coef(ridged), iter.max = 0)
detail <- coxph.detail(held)
trend <- rank(cohort$time)[match(detail$time, cohort$time)]
trend <- trend - weighted.mean(trend, detail$nevent)
information <- function(weights) apply(detail$imat, 1:2, function(each) sum(each * weights))
inverse <- solve(information(1) + diag(theta, 2))
score <- colSums(detail$score * trend)
variance <- information(trend^2) + diag(theta, 2) -
  information(trend) %*% inverse %*% information(trend)
scaled <- sum(cohort$event) * residuals(held, "schoenfeld") %*% inverse

results <- list(
  version = as.character(packageVersion("survival")),
  cohort = as.list(cohort),
  harrell = counts(),
  uno = counts(timewt = "n/G2"),
  uno_to_8 = counts(timewt = "n/G2", ymax = 8),
  curve = unclass(curve)[c("time", "surv", "lower", "upper", "n.risk", "n.event", "n.censor")],
  log_rank = list(chi2 = groups$chisq, observed = groups$obs, expected = groups$exp),
  event_time = trend_test$time,
  event_rank = trend_test$x,
  schoenfeld = list(
    coefficients = unname(coef(plain)), chi2 = unname(trend_test$table[, "chisq"]),
    p = unname(trend_test$table[, "p"]), scaled = unname(trend_test$y)
  ),
  schoenfeld_ridge = list(
    coefficients = unname(coef(ridged)),
    chi2 = unname(c(score^2 / diag(variance), score %*% solve(variance, score))),
    scaled = unname(sweep(scaled, 2, coef(ridged), "+"))
  )
)
jsonlite::write_json(results, "tests/stats/reference.json", digits = 12, auto_unbox = TRUE)
