# Least squares. Between subjects its errors are HC3, and within, a jackknife over participants.
if (within) {
  periods <- ave(scores$score, scores$participant, FUN = length)
  in_group <- ave(periods, scores$condition, FUN = max)
  scores <- scores[periods == in_group, ]
}
further <- c(predictors, if (within) c("period", if (any(scores$stimulus_set != "")) "stimulus_set"))
x <- model.matrix(reformulate(c("0", "factor(condition, conditions)", further)), scores)
fit <- function(rows) lm.fit(x[rows, ], scores$score[rows])$coefficients[seq_along(conditions)]
estimates <- fit(TRUE)
ids <- unique(scores$participant)
shifts <- sapply(ids, function(id) fit(scores$participant != id)) - estimates
covariance <- tcrossprod(shifts) * if (within) 1 - 1 / length(ids) else 1
df <- length(ids) - length(conditions) - length(predictors)

wald <- function(rows) {
  lead <- rows %*% estimates
  own_df <- if (within) df - nrow(rows) + 1 else df # Hotelling's scaling
  f <- c(t(lead) %*% solve(rows %*% covariance %*% t(rows), lead)) / nrow(rows) * own_df / df
  c(F = f, p = pf(f, nrow(rows), own_df, lower.tail = FALSE))
}
compare <- function(a, b) {
  weights <- (conditions == a) - (conditions == b)
  c(estimate = sum(weights * estimates), p = wald(t(weights))[["p"]])
}
