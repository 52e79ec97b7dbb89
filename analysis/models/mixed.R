# The logistic mixed model. lme4 and the report's gpboost agree to about two decimals.
trials$condition <- factor(trials$condition, conditions)
trials[predictors] <- lapply(trials[predictors], scale)
random <- c("(1 | participant)", "(1 | item)", "(1 | item:condition)")
further <- c(predictors, if (within) c("period", "(1 | participant:condition)"))
model <- lme4::glmer(reformulate(c("0", "condition", further, random), "correct"), trials, binomial)
estimates <- lme4::fixef(model)[seq_along(conditions)]

# The report's tests are more cautious than lme4's z: variances are scaled by n / (n - p), and the
# degrees of freedom are the items' where the effect varies between them.
n <- length(unique(trials$participant))
df <- n - length(lme4::fixef(model))
covariance <- as.matrix(vcov(model))[seq_along(conditions), seq_along(conditions)] * n / df
items <- length(unique(trials$item))
by_item <- lme4::VarCorr(model)[["item:condition"]][1] / items

wald <- function(rows) {
  lead <- rows %*% estimates
  spread <- rows %*% covariance %*% t(rows)
  own_df <- if (any(rowSums(rows^2) * by_item > 0.01 * diag(spread))) min(df, items - 1) else df
  f <- c(t(lead) %*% solve(spread, lead)) / nrow(rows)
  c(F = f, p = pf(f, nrow(rows), own_df, lower.tail = FALSE))
}
compare <- function(a, b) {
  weights <- (conditions == a) - (conditions == b)
  c(estimate = sum(weights * estimates), p = wald(t(weights))[["p"]])
}
